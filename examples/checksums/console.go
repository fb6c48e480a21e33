package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"
)

const (
	eraseLine      = "\r\x1b[K"
	redrawInterval = 100 * time.Millisecond
)

// A console prints lines, and on a terminal keeps a line of progress below
// them. It needs no lock: a stream's elements arrive one at a time.
type console struct {
	stdout, stderr io.Writer
	terminal       bool // stderr is one
	shared         bool // stdout is the same one

	started time.Time
	drawn   time.Time // zero while no progress is on the screen

	files, failures int
	bytes           int64
}

func newConsole(stdout, stderr *os.File) *console {
	c := &console{stdout: stdout, stderr: stderr, started: time.Now()}
	if screen, err := stderr.Stat(); err == nil && screen.Mode()&fs.ModeCharDevice != 0 {
		output, err := stdout.Stat()
		c.terminal, c.shared = true, err == nil && os.SameFile(screen, output)
	}
	return c
}

func (c *console) print(l line) error {
	to := c.stdout
	if l.failed {
		to = c.stderr
		c.failures++
	} else {
		c.files++
		c.bytes += l.size
	}
	if !c.drawn.IsZero() && (l.failed || c.shared) {
		fmt.Fprint(c.stderr, eraseLine)
		c.drawn = time.Time{}
	}
	_, err := io.WriteString(to, l.text)
	if c.terminal && time.Since(c.drawn) >= redrawInterval {
		fmt.Fprint(c.stderr, eraseLine, c.progress())
		c.drawn = time.Now()
	}
	return err
}

func (c *console) summarize() {
	if c.terminal {
		fmt.Fprintf(c.stderr, "%s%s in %v\n", eraseLine, c.progress(), time.Since(c.started).Round(time.Millisecond))
	}
}

func (c *console) progress() string {
	return fmt.Sprintf("%d hashed, %d unreadable, %.1f MB", c.files, c.failures, float64(c.bytes)/1e6)
}
