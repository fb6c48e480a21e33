package tck

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// A check tests one side of one rule.
type check struct {
	name     string // starts with the rule's number
	optional bool
	run      func(*trial)
}

func required(name string, run func(*trial)) check { return check{name: name, run: run} }
func optional(name string, run func(*trial)) check { return check{name, true, run} }

func (c check) goesBy(name string) bool {
	return c.name == name || strings.HasPrefix(c.name, name+" ")
}

type outcome int

const (
	passed  outcome = iota
	skipped         // the check does not apply
	unmet           // what the check expected did not happen
	failed          // a rule was broken, whether or not the check is optional
)

type verdict struct {
	outcome outcome
	reason  string
}

func verify(t *testing.T, checks []check, options []Option) {
	t.Helper()
	cfg, err := newConfig(options)
	if err != nil {
		t.Fatal(err)
	}
	for rule := range cfg.skips {
		if !slices.ContainsFunc(checks, func(c check) bool { return c.goesBy(rule) }) {
			t.Fatalf("tck: Skip(%q) matches no check", rule)
		}
	}
	for _, c := range checks {
		t.Run(c.name, func(t *testing.T) {
			t.Helper()
			switch v := c.evaluate(t, cfg); {
			case v.outcome == failed:
				t.Error(v.reason)
			case v.outcome == skipped:
				t.Skip(v.reason)
			case v.reason != "":
				t.Log(v.reason)
			}
		})
	}
}

// evaluate runs the check and returns passed, skipped or failed.
func (c check) evaluate(t *testing.T, cfg config) verdict {
	for rule, reason := range cfg.skips {
		if c.goesBy(rule) {
			return verdict{skipped, reason}
		}
	}
	var v verdict
	if cfg.realTime {
		v = runTrial(cfg, c.run)
	} else {
		v = c.inBubble(t, cfg)
	}
	switch {
	case v.outcome != unmet:
		return v
	case c.optional && !cfg.strict:
		return verdict{skipped, "optional, and not met: " + v.reason}
	default:
		return verdict{failed, v.reason}
	}
}

// inBubble watches the bubble from outside, in real time, because a goroutine
// that spins or waits for a mutex stops the virtual clock and every timeout on it.
func (c check) inBubble(t *testing.T, cfg config) verdict {
	done := make(chan verdict, 1)
	go func() {
		var v verdict
		defer func() {
			// synctest.Test panics when goroutines stay blocked behind the check.
			if leak := recover(); leak != nil && v.outcome == passed {
				v.reason = fmt.Sprintf("goroutines outlive the cancelled subscriptions (%v)", leak)
				if cfg.strict {
					v.outcome = failed
				}
			}
			done <- v
		}()
		synctest.Test(t, func(*testing.T) {
			v = runTrial(cfg, c.run)
			time.Sleep(cfg.timeout) // lets idle workers and sleeping callbacks leave
		})
	}()
	select {
	case v := <-done:
		return v
	case <-time.After(cfg.stall):
		return verdict{failed, fmt.Sprintf(
			"stuck for %v of real time: a goroutine spins, waits for a mutex, or waits for I/O and needs tck.RealTime", cfg.stall)}
	}
}
