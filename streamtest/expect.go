package streamtest

import (
	"errors"
	"fmt"
	"strings"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/internal/signaltest"
)

func signalStep[T any](want string, kind signaltest.Kind, matches func(signaltest.Signal[T]) bool) step[T] {
	return step[T]{want: want, signal: true, take: func(r *run[T]) (string, bool) {
		signal, got := r.next()
		return got, signal.Kind == kind && matches(signal)
	}}
}

func anySignal[T any](signaltest.Signal[T]) bool { return true }

func (s Script[T]) withElements(n int64, steps ...step[T]) Script[T] {
	s.elements = signaltest.AddDemand(s.elements, n)
	return s.with(steps...)
}

// ExpectNext expects these elements in this order, compared as assert.Equal does.
func (s Script[T]) ExpectNext(elements ...T) Script[T] {
	steps := make([]step[T], len(elements))
	for i, element := range elements {
		want := signaltest.Signal[T]{Kind: signaltest.Next, Element: element}
		steps[i] = step[T]{want: want.String(), signal: true, take: func(r *run[T]) (string, bool) {
			signal, got := r.next()
			return got, signal.Kind == signaltest.Next && r.equal(element, signal.Element)
		}}
	}
	return s.withElements(int64(len(steps)), steps...)
}

// equal compares two elements. Where they differ and the table would show them
// alike, as it does 1 and int64(1), it adds testify's account to the report.
func (r *run[T]) equal(want, got T) bool {
	var t collector
	same := assert.ObjectsAreEqual(want, got)
	if !same && signaltest.Show(want) == signaltest.Show(got) {
		assert.Equal(&t, want, got)
		r.detail = strings.Join(t.messages, "\n")
	}
	return same
}

// ExpectNextMatches expects one element for which matches is true.
func (s Script[T]) ExpectNextMatches(matches func(T) bool) Script[T] {
	return s.withElements(1, signalStep("OnNext(a match)", signaltest.Next, func(signal signaltest.Signal[T]) bool {
		return matches(signal.Element)
	}))
}

// ExpectNextCount expects n elements, whatever they are.
func (s Script[T]) ExpectNextCount(n int) Script[T] {
	want := fmt.Sprintf("%d × OnNext", n)
	return s.withElements(int64(n), step[T]{want: want, signal: true, take: func(r *run[T]) (string, bool) {
		if n < 0 {
			return "a count cannot be negative", false
		}
		for i := range n {
			if signal, got := r.next(); signal.Kind != signaltest.Next {
				return fmt.Sprintf("%d × OnNext, then %s", i, got), false
			}
		}
		return want, true
	}})
}

// AssertNext expects one element that passes the assertions, made on t with
// testify's assert or require.
func (s Script[T]) AssertNext(assertions func(t require.TestingT, element T)) Script[T] {
	return s.withElements(1, step[T]{want: "OnNext(passing assertions)", signal: true, take: func(r *run[T]) (string, bool) {
		signal, got := r.next()
		if signal.Kind != signaltest.Next {
			return got, false
		}
		var t collector
		t.run(func() { assertions(&t, signal.Element) })
		r.detail = strings.Join(t.messages, "\n")
		return got, !t.failed
	}})
}

// collector keeps failed assertions for the script's report.
type collector struct {
	messages []string
	failed   bool
}

func (c *collector) Errorf(format string, args ...any) {
	c.messages, c.failed = append(c.messages, fmt.Sprintf(format, args...)), true
}

func (c *collector) FailNow() {
	c.failed = true
	panic(c)
}

func (c *collector) run(assertions func()) {
	defer func() {
		if r := recover(); r != nil && r != c {
			panic(r)
		}
	}()
	assertions()
}

// ExpectComplete expects completion.
func (s Script[T]) ExpectComplete() Script[T] {
	return s.with(signalStep("OnComplete", signaltest.Complete, anySignal[T]))
}

// ExpectError expects an error that is or wraps target.
func (s Script[T]) ExpectError(target error) Script[T] {
	return s.expectError(fmt.Sprint(target), func(err error) bool { return errors.Is(err, target) })
}

// ExpectErrorMatches expects an error for which matches is true.
func (s Script[T]) ExpectErrorMatches(matches func(error) bool) Script[T] {
	return s.expectError("a match", matches)
}

// ExpectErrorAs expects an error that is or wraps an E.
func (s Script[T]) ExpectErrorAs[E error]() Script[T] {
	return s.expectError(fmt.Sprintf("a %T", *new(E)), func(err error) bool {
		return errors.As(err, new(E))
	})
}

func (s Script[T]) expectError(description string, matches func(error) bool) Script[T] {
	return s.with(signalStep("OnError("+description+")", signaltest.Error, func(signal signaltest.Signal[T]) bool {
		return matches(signal.Err)
	}))
}

// ExpectSilence lets d pass and expects no signal before it is over. One that
// comes exactly then is left for the next step.
func (s Script[T]) ExpectSilence(d time.Duration) Script[T] {
	want := fmt.Sprintf("silence for %v", d)
	return s.with(step[T]{want: want, take: func(r *run[T]) (string, bool) {
		start := time.Now()
		synctest.Sleep(d)
		pending := r.pending()
		if len(pending) == 0 || d > 0 && !pending[0].At.Before(start.Add(d)) {
			return want, true
		}
		_, got := r.next()
		return got, false
	}})
}
