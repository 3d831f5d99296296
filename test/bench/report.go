package main

import (
	"bytes"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

func median(samples []float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func samplesOf(runs []figures, row string) []float64 {
	var samples []float64
	for _, run := range runs {
		if value, ok := run[row]; ok {
			samples = append(samples, value)
		}
	}
	return samples
}

// number keeps three digits, and never uses an exponent.
func number(value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func withSpread(samples []float64) string {
	if len(samples) == 0 {
		return ""
	}
	least, most := number(slices.Min(samples)), number(slices.Max(samples))
	if least == most {
		return least
	}
	return fmt.Sprintf("%s (%s to %s)", number(median(samples)), least, most)
}

func printRow(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func printHead(titles ...string) {
	fmt.Println()
	printRow(append([]string{""}, titles...)...)
	fmt.Println(strings.Repeat("|---", len(titles)+1) + "|")
}

func printComparison(o options, results map[string][]figures) {
	fmt.Printf("\n%d releases, %d unrelated Secrets, %d workers, %d cores. Median (least to most) of %d runs, and of %d for the SDK and Flux.\n",
		o.releases, o.secrets, o.workers, runtime.NumCPU(), o.runs, o.fewRuns)
	printHead("SDK helm-operator", "Ours", "SDK / ours", "Floor", "Ours / floor", "Flux", "Last release")
	for _, row := range rows {
		stock, ours, floor := samplesOf(results["stock"], row), samplesOf(results["ours"], row), samplesOf(results["floor"], row)
		if same, isFloors := includedIn[row]; isFloors {
			ours = samplesOf(results["ours"], same)
		}
		printRow(row, withSpread(stock), withSpread(ours), ratio(stock, ours), withSpread(floor), ratio(ours, floor),
			withSpread(samplesOf(results["flux"], row)), withSpread(samplesOf(results["previous"], row)))
	}
}

func ratio(a, b []float64) string {
	if len(a) == 0 || len(b) == 0 || median(b) == 0 {
		return ""
	}
	return number(median(a) / median(b))
}

// table gathers the runs of each column, and keeps the columns in the order in which they came.
type table struct {
	titles []string
	runs   map[string][]figures
}

func (t *table) add(title string, run figures) {
	if t.runs == nil {
		t.runs = map[string][]figures{}
	}
	if t.runs[title] == nil {
		t.titles = append(t.titles, title)
	}
	t.runs[title] = append(t.runs[title], run)
}

// print leaves out the rows that were not measured.
func (t *table) print(labels ...string) {
	printHead(t.titles...)
	for _, label := range labels {
		var cells []string
		for _, title := range t.titles {
			cells = append(cells, withSpread(samplesOf(t.runs[title], label)))
		}
		if strings.Join(cells, "") != "" {
			printRow(append([]string{label}, cells...)...)
		}
	}
}

// drawChart draws a pair of bars for each row, both on the scale of the longer.
func drawChart(results map[string][]figures) []byte {
	const width, left, longest, rowHeight, top = 760, 270, 420, 44, 40
	charted := []string{installTime, upgradeTime, installCPU, idleCPU, idleRequests, driftTime, peakMemory}
	contenders := []struct{ name, label, colour string }{{"stock", "SDK helm-operator", "#9aa4b2"}, {"ours", "webapp-operator", "#1f6feb"}}
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">`+"\n", width, top+rowHeight*len(charted))
	svg.WriteString(`<rect width="100%" height="100%" fill="white"/><text x="12" y="22">Shorter is better</text>` + "\n")
	bar := func(x, y int, length float64, colour, label string) {
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.1f" height="15" fill="%s"/><text x="%.1f" y="%d">%s</text>`+"\n", x, y, length, colour, float64(x)+length+6, y+12, label)
	}
	for i, contender := range contenders {
		bar(left+i*180, 10, 15, contender.colour, contender.label)
	}
	for r, row := range charted {
		y := top + r*rowHeight
		fmt.Fprintf(&svg, `<text x="12" y="%d">%s</text>`+"\n", y+20, row)
		most := slices.Max(slices.Concat(samplesOf(results["stock"], row), samplesOf(results["ours"], row), []float64{math.SmallestNonzeroFloat64}))
		for i, contender := range contenders {
			if samples := samplesOf(results[contender.name], row); len(samples) > 0 {
				bar(left, y+i*17, median(samples)/most*longest, contender.colour, number(median(samples)))
			}
		}
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
