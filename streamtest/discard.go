package streamtest

import (
	"fmt"
	"slices"
	"testing/synctest"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/signaltest"
	"github.com/millrace-go/millrace/operators"
)

// ExpectDiscarded expects that the pipeline has by now discarded exactly these
// elements, in any order. They may be of any of its stages' types.
func (s Script[T]) ExpectDiscarded(elements ...any) Script[T] {
	s.instrument = (*run[T]).watchDiscards
	return s.with(step[T]{want: "discarded " + signaltest.Show(elements), take: func(r *run[T]) (string, bool) {
		synctest.Wait()
		discarded := r.discards.Get()
		ok := signaltest.SameInAnyOrder(elements, discarded)
		if !ok {
			r.detail = fmt.Sprintf("Expected the types %v, and got %v.", typesOf(elements), typesOf(discarded))
		}
		return "discarded " + signaltest.Show(discarded), ok
	}})
}

// typesOf tells 1 from int64(1), which print alike.
func typesOf(elements []any) (types []string) {
	for _, element := range elements {
		if name := fmt.Sprintf("%T", element); !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	return types
}

func (r *run[T]) watchDiscards(publisher millrace.Publisher[T]) millrace.Publisher[T] {
	return operators.DoOnDiscard(publisher, func(element any) {
		r.discards.Update(func(discards *[]any) { *discards = append(*discards, element) })
	})
}
