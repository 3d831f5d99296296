package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// The operator renders in child processes, whose time and memory count as its own.

const (
	// tick is the unit of the times in /proc/PID/stat.
	tick = 10 * time.Millisecond
	// childSampling is how often the children's memory is read. Each lives for seconds.
	childSampling = 100 * time.Millisecond
)

// ofThreads returns a file of each thread of a process. One that has just ended has none.
func ofThreads(pid, name string) (texts []string) {
	files, _ := filepath.Glob("/proc/" + pid + "/task/*/" + name)
	for _, file := range files {
		text, _ := os.ReadFile(file)
		texts = append(texts, string(text))
	}
	return texts
}

func (o *operator) children() []string {
	return strings.Fields(strings.Join(ofThreads(o.pid, "children"), " "))
}

// cpu returns the time that the process and its children have run. For those that live, the scheduler's count is finer than the ticks in stat.
func (o *operator) cpu() (total time.Duration) {
	var counts []string
	for _, pid := range append(o.children(), o.pid) {
		counts = append(counts, ofThreads(pid, "schedstat")...)
	}
	for _, count := range counts {
		var ran time.Duration
		_, _ = fmt.Sscan(count, &ran) // An empty one counts as none.
		total += ran
	}
	stat, _ := os.ReadFile("/proc/" + o.pid + "/stat")
	const childrensTimes = 15
	if fields := strings.Fields(string(stat)); len(fields) > childrensTimes+1 {
		var user, system int64
		_, _ = fmt.Sscan(fields[childrensTimes]+" "+fields[childrensTimes+1], &user, &system) // The kernel writes numbers.
		total += time.Duration(user+system) * tick
	}
	return total
}

// kiBOf returns a figure of /proc/PID/status.
func kiBOf(pid, name string) (kiB int64, err error) {
	text, err := os.ReadFile("/proc/" + pid + "/status")
	if err != nil {
		return 0, err
	}
	_, after, _ := strings.Cut(string(text), name+":")
	_, err = fmt.Sscan(after, &kiB)
	return kiB, err
}

// sampleChildren keeps the most that the children have had of their own, and all processes together, until the operator ends. They all share the binary's pages.
func (o *operator) sampleChildren() {
	for ; !o.HasEnded(); time.Sleep(childSampling) {
		var sum int64
		for _, pid := range o.children() {
			kiB, _ := kiBOf(pid, "RssAnon") // It may just have ended.
			sum += kiB
		}
		o.childrenPeak.Store(max(o.childrenPeak.Load(), sum))
		own, _ := kiBOf(o.pid, "RssAnon") // As above.
		o.anonymousPeak.Store(max(o.anonymousPeak.Load(), own+sum))
	}
}

// peakMiB returns the most memory that the process has had resident, plus the most that its children have.
func (o *operator) peakMiB() (float64, error) {
	kiB, err := kiBOf(o.pid, "VmHWM")
	return float64(kiB+o.childrenPeak.Load()) / 1024, err
}
