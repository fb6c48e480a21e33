package streamtest

import (
	"fmt"
	"testing/synctest"
	"time"

	"github.com/millrace-go/millrace/internal/signaltest"
)

// ExpectMarbles expects the signals of diagram, each exactly at the start of its
// frame, counted from the subscription. An element matches the letter that it
// prints as, and # matches any error. A diagram that does not end the stream
// expects silence in its remaining frames.
func (s Script[T]) ExpectMarbles(diagram string) Script[T] {
	return expectDiagram(s, diagram, letters, func(_ *run[T], letter string, element T) bool {
		return letter == fmt.Sprint(element)
	})
}

// ExpectMarblesOf is [Script.ExpectMarbles] with a legend of the element that
// each letter stands for.
func (s Script[T]) ExpectMarblesOf(diagram string, legend map[rune]T) Script[T] {
	return expectDiagram(s, diagram, legendOf(legend), (*run[T]).equal)
}

func expectDiagram[T, W any](s Script[T], diagram string, lookUp legend[W], equal func(*run[T], W, T) bool) Script[T] {
	marbles, length, err := parse(diagram, lookUp)
	if err != nil {
		return s.with(step[T]{want: "a diagram", take: func(*run[T]) (string, bool) { return err.Error(), false }})
	}
	var steps []step[T]
	for _, m := range marbles {
		want := m.String()
		if m.Kind == signaltest.Error {
			want = "OnError"
		}
		steps = append(steps, step[T]{want: fmt.Sprintf("%s at %v", want, m.due), signal: true, take: func(r *run[T]) (string, bool) {
			signal, got := r.next()
			return got, signal.Kind == m.Kind && signal.At.Sub(r.start) == m.due &&
				(m.Kind.Terminal() || equal(r, m.Element, signal.Element))
		}})
	}
	if len(marbles) == 0 || !marbles[len(marbles)-1].Kind.Terminal() {
		steps = append(steps, step[T]{want: fmt.Sprintf("silence until %v", length), take: func(r *run[T]) (string, bool) {
			// Stops just short, since the next frame is no part of the diagram.
			synctest.Sleep(length - time.Since(r.start) - time.Nanosecond)
			return r.finish()
		}})
	}
	return s.withElements(int64(len(marbles)), steps...)
}
