package registry

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace-go/millrace/internal/signaltest"
)

// TestRandomPipelines compares pipelines of steps with the same work on a slice.
func TestRandomPipelines(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		s := scenario{
			size: rapid.OneOf(rapid.IntRange(0, 12), rapid.IntRange(0, 300)).Draw(rt, "size"),
			pace: rapid.SampledFrom(paces).Draw(rt, "pace"),
			bare: rapid.Bool().Draw(rt, "bare"),
		}
		want := make([]int, s.size)
		for i := range want {
			want[i] = i
		}
		var pipeline []func(*env, V) V
		shuffled := false
		for range rapid.IntRange(1, 6).Draw(rt, "steps") {
			next, n := steps[rapid.IntRange(0, len(steps)-1).Draw(rt, "step")], rapid.IntRange(1, 5).Draw(rt, "n")
			if shuffled && next.order == needsOrder || len(want) > 600 {
				continue
			}
			rt.Logf("%s(%d)", next.name, n)
			pipeline = append(pipeline, func(e *env, f V) V { return next.apply(e, f, n) })
			want, shuffled = next.model(want, n), shuffled || next.order == shuffles
		}
		r := op("pipeline", collects, func(e *env, f F) V {
			n := -1
			values := f.Map(func(id item) value { n++; return value{id, n} })
			for _, apply := range pipeline {
				values = apply(e, values)
			}
			return values
		})
		c := consumers(never, never, byCancel, byContextEnd, byClosing).Draw(rt, "consumer")

		err := attempt(t, r, s, func(x *run) {
			c.consume(x)
			record := x.subscriber.Get()
			got := numbersIn(record.Signals)
			x.expect(c.explains(record.End.Err), "the stream failed: %v", record.End.Err)
			whole := record.End.Kind != signaltest.Complete || len(got) == len(want)
			x.expect(whole && begins(want, got, shuffled), "got %v, and the model has %v", record.Signals, want)
		})
		if err != nil {
			rt.Fatalf("%v\nin the scenario %+v", err, s)
		}
	})
}

func numbersIn(signals []signaltest.Signal[any]) (numbers []int) {
	for _, signal := range signals {
		if v, ok := signal.Element.(value); ok {
			numbers = append(numbers, v.n)
		}
	}
	return numbers
}

// begins reports whether part is the start of all, or of some shuffle of it.
func begins(all, part []int, shuffled bool) bool {
	if !shuffled {
		return len(part) <= len(all) && slices.Equal(all[:len(part)], part)
	}
	left := map[int]int{}
	for _, n := range all {
		left[n]++
	}
	return !slices.ContainsFunc(part, func(n int) bool { left[n]--; return left[n] < 0 })
}
