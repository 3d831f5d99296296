package webapp

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"
)

// console is where a command writes. Several goroutines may use it.
type console struct {
	mu       sync.Mutex
	out, err io.Writer
	isJSON   bool
	warned   map[string]bool
}

func newConsole(out, err io.Writer, isJSON bool) *console {
	return &console{out: out, err: err, isJSON: isJSON, warned: map[string]bool{}}
}

func (c *console) write(to io.Writer, text string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err := io.WriteString(to, text)
	return err
}

// progress is where to tell what is going on. With --output json, standard output is for JSON alone.
func (c *console) progress() io.Writer {
	if c.isJSON {
		return c.err
	}
	return c.out
}

// say tells of progress. That nobody listens is no reason to give a deploy up.
func (c *console) say(format string, args ...any) {
	_ = c.write(c.progress(), printable(fmt.Sprintf(format, args...))+"\n")
}

// warn gives each warning once.
func (c *console) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); c.isNew(text) {
		_ = c.write(c.err, "Warning: "+printable(text)+"\n")
	}
}

func (c *console) isNew(warning string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	was := c.warned[warning]
	c.warned[warning] = true
	return !was
}

// HandleWarningHeader passes on the warnings of the API server and its webhooks.
func (c *console) HandleWarningHeader(_ int, _, text string) { c.warn("%s", text) }

func (c *console) writeJSON(document any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return err
	}
	return c.write(c.out, text.String())
}

// printable keeps text that came from the cluster from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
