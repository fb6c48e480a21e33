package registry

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/observe"
)

// A variant changes how a row is run in a way that must not change what it sends.
type variant struct {
	hidden  int  // which source is followed by Hide, counted from 1; or everySource
	hooked  bool // a discard hook listens
	watched bool
	slow    bool // callbacks and the consumer take an hour
	locked  bool // the caller is locked to its thread
}

const everySource = -1

// A sample is what one run of a row has sent.
type sample struct {
	elements []string
	outcome  string
	sources  int
}

// unpredictable matches what differs between two runs of one chain: addresses and clocks.
var unpredictable = regexp.MustCompile(`0x[0-9a-f]+|\d{4}-\d\d-\d\d [^}]*`)

// sampleOf runs r over plain lists, which are what a short cut would recognise.
func sampleOf(t *testing.T, r row, s scenario, v variant) (got sample) {
	s.bare, s.pace, s.slow = true, inPlace, v.slow
	play(t, r, s, func(x *run) {
		x.hidden, x.numberApart, x.callTime = v.hidden, true, time.Hour
		f, ctx := r.build(x.env), x.context
		if r.is(endless) {
			f = f.TakeFor(10*tick + tick/2)
		}
		if v.hooked {
			f = f.DoOnDiscard(func(any) {})
		}
		if v.watched {
			f, ctx = f.Name("watched"), observe.With(ctx, new(insight.Monitor), nil)
		}
		done := make(chan struct{})
		go func() {
			defer close(done)
			if v.locked {
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
			}
			// One at a time, so that sources are suspended and resumed.
			for element, err := range f.Seq(ctx) {
				if failure, named := errors.AsType[*millrace.StageError](err); named && v.watched {
					err = withoutPlace(failure, "watched")
				}
				if err != nil {
					got.outcome = err.Error()
					break
				}
				got.elements = append(got.elements, unpredictable.ReplaceAllString(fmt.Sprint(element), ""))
				_ = x.visit(inConsumer, false)
			}
		}()
		select {
		case <-done:
		case <-time.After(10_000 * time.Hour):
			x.expect(false, "the stream hangs after %v", got.elements)
		}
		got.sources = int(x.sources.Load())
		if v.slow {
			time.Sleep(100 * time.Hour) // for callbacks that were abandoned
		}
	})
	return got
}

func withoutPlace(err *millrace.StageError, name string) error {
	path := slices.DeleteFunc(slices.Clone(err.Path), func(p millrace.Place) bool { return p.Name == name })
	if len(path) == 0 {
		return err.Err
	}
	return &millrace.StageError{Err: err.Err, Path: path}
}

var samplesOfEachKind = []scenario{{size: 0}, {size: 1}, {size: 5}, {size: 300}, {size: 3, end: failing}}

// expectSame compares what the two have sent, in order unless goroutines decide that.
func expectSame(t *testing.T, r row, want, got sample, what any) {
	t.Helper()
	if r.is(unordered) {
		assert.Equal(t, want.outcome, got.outcome, "%+v", what)
		assert.True(t, want.outcome != "" || r.is(lossy) || len(want.elements) == len(got.elements), "%+v: %v, and then %v", what, want, got)
		return
	}
	assert.Equal(t, want.outcome, got.outcome, "%+v", what)
	if want.outcome != "" { // an error overtakes the elements that are still in a queue
		common := min(len(want.elements), len(got.elements))
		want.elements, got.elements = append([]string{}, want.elements[:common]...), append([]string{}, got.elements[:common]...)
	}
	assert.Equal(t, want.elements, got.elements, "%+v", what)
}

func checkShortCutsAreInvisible(t *testing.T, r row) {
	for _, s := range samplesOfEachKind {
		plain := sampleOf(t, r, s, variant{})
		variants := []variant{{hidden: everySource}, {hooked: true}, {watched: true}}
		for i := range min(plain.sources, 4) {
			variants = append(variants, variant{hidden: i + 1})
		}
		for _, v := range variants {
			expectSame(t, r, plain, sampleOf(t, r, s, v), []any{s, v})
		}
	}
}

func checkLockedThread(t *testing.T, r row) {
	s := scenario{size: 300}
	expectSame(t, r, sampleOf(t, r, s, variant{}), sampleOf(t, r, s, variant{locked: true}), s)
}

func checkSlowIsNotWrong(t *testing.T, r row) {
	if r.is(endless) {
		t.Skip("how much it sends is a matter of time")
	}
	defer func(short time.Duration) { tick = short }(tick)
	tick = 10 * time.Minute // or a row's ticker would fire a billion times in that hour
	for _, s := range samplesOfEachKind {
		fast, slow := sampleOf(t, r, s, variant{}), sampleOf(t, r, s, variant{slow: true})
		if r.is(lossy) && slow.outcome == "" { // a timer of the row's own may have ended it first
			continue
		}
		assert.Equal(t, fast.outcome, slow.outcome, "%+v", s)
		if r.is(cutsByTime) {
			fast.elements, slow.elements = strings.Fields(fmt.Sprint(fast.elements)), strings.Fields(fmt.Sprint(slow.elements))
		}
		if !r.is(lossy) && fast.outcome == "" {
			assert.Len(t, slow.elements, len(fast.elements), "%+v", s)
		}
	}
}
