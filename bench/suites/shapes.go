package suites

import (
	"fmt"
	"strings"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/flux"
)

// Shapes runs each kind of operator over 100,000 ints from Range into ForEach,
// and then with one thing changed at a time.
func Shapes() []measure.Case {
	type record struct {
		id      int
		payload [120]byte
	}
	ints := newShape(work.Identity, work.Identity)
	texts := newShape(func(i int) string { return strings.Repeat("x", i) }, func(s string) int { return len(s) })
	pointers := newShape(func(i int) *int { return &i }, func(p *int) int { return *p })
	records := newShape(func(i int) record { return record{i, [120]byte{}} }, func(r record) int { return r.id })

	var cases []measure.Case
	for i, stage := range ints.stages {
		plain := ints.run(i)
		contenders := []measure.Contender{
			measure.Variant("100,000 ints", plain),
			{Name: "10 elements", Elements: 10, Run: plain},
			{Name: "1,000,000 elements", Elements: mostElements, Run: plain},
			measure.Variant("strings", texts.run(i)),
			measure.Variant("pointers", pointers.run(i)),
			measure.Variant("128-byte structs", records.run(i)),
			measure.Variant("FromSeq", ints.from(ints.fromSeq).run(i)),
			measure.Variant("cancellable context", ints.into(forEachCancellable).run(i)),
			measure.Variant("Request(Unbounded)", ints.into(requesting(millrace.Unbounded)).run(i)),
			measure.Variant("Request(1)", ints.into(requesting(1)).run(i)),
		}
		for _, procs := range []int{1, 2, 8} {
			contenders = append(contenders, measure.Contender{Name: fmt.Sprint("GOMAXPROCS ", procs), Procs: procs, Run: plain})
		}
		cases = append(cases, measure.Case{
			Title: stage.name, Elements: 1e5, Contenders: contenders,
			Checksum: work.SumOf(func(i int) int { return i % distinctValues }),
		})
	}
	return numbered(cases...)
}

// Elements are made ahead and used in turn, so that making them is not measured.
const distinctValues = 1024

// A shape is what surrounds a stage: the elements, their source and their consumer.
type shape[T any] struct {
	stages  []stage[T]
	values  *[distinctValues]T
	index   func(T) int // of an element in values
	source  func(n int) flux.Flux[T]
	consume consumer
}

func newShape[T any](element func(int) T, index func(T) int) shape[T] {
	values := new([distinctValues]T)
	for i := range values {
		values[i] = element(i)
	}
	source := func(n int) flux.Flux[T] {
		return flux.Range(0, n).Map(func(i int) T { return values[i%distinctValues] })
	}
	return shape[T]{stages[T](), values, index, source, work.Sum}
}

func (s shape[T]) fromSeq(n int) flux.Flux[T] {
	return flux.FromSeq(func(yield func(T) bool) {
		for i := range n {
			if !yield(s.values[i%distinctValues]) {
				return
			}
		}
	})
}

func (s shape[T]) from(source func(n int) flux.Flux[T]) shape[T] { s.source = source; return s }

func (s shape[T]) into(consume consumer) shape[T] { s.consume = consume; return s }

func (s shape[T]) run(stageIndex int) measure.Func {
	apply := s.stages[stageIndex].apply
	return func(t *measure.Trial) (int, error) { return s.consume(apply(s.source(t.N)).Map(s.index)) }
}
