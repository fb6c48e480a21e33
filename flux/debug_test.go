package flux_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func ExampleFlux_Name() {
	_, err := flux.Error[int](io.ErrUnexpectedEOF).Name("read").
		Buffer(10).Name("import").
		ToSlice(context.Background())
	fmt.Println(err)
	fmt.Println(errors.Is(err, io.ErrUnexpectedEOF))
	// Output:
	// unexpected EOF [at read > import]
	// true
}

func ExampleFlux_Tag() {
	fmt.Println(flux.Range(0, 3).Name("import").Tag("region", "eu").Explain())
	// Output:
	// Pipeline "import" "region"="eu"
	// STAGE  RUNS ON  CONCURRENCY  HOLDS
	// Range  -        -            -
	// In flight: at most 0 held by these stages.
}

func ExampleFlux_Checkpoint() {
	_, err := flux.Error[int](io.ErrUnexpectedEOF).Checkpoint("parse").ToSlice(context.Background())
	fmt.Println(err)
	// Output: unexpected EOF [at parse (debug_test.go:41)]
}

func ExampleFlux_Explain() {
	db, cpu := schedulers.NewBoundedElastic("db", 4, 100), schedulers.NewParallel("cpu", 2)
	defer db.Close()
	defer cpu.Close()
	load := func(id int) mono.Mono[int] {
		return mono.FromFunc(func(context.Context) (int, error) { return id, nil })
	}

	orders := flux.Range(1, 1000).
		FlatMap(load, 16).Name("load").
		SubscribeOn(db).
		PublishOn(cpu).
		Buffer(100).
		Name("orders")
	fmt.Println(orders.Explain())
	// Output:
	// Pipeline "orders"
	// STAGE           RUNS ON      CONCURRENCY  HOLDS
	// Range           db (cap 4)   -            -
	// FlatMap "load"  db (cap 4)   16           512
	// SubscribeOn     db (cap 4)   -            -
	// PublishOn       cpu (cap 2)  -            256
	// Buffer          cpu (cap 2)  -            100
	// In flight: at most 868 held by these stages.
	// Not shown: the inner streams of FlatMap "load", which exist only at run time.
	// Warning: SubscribeOn("db") is outside FlatMap "load": inner streams that block run one at a time, not 16, unless each has a SubscribeOn of its own.
	// Warning: FlatMap "load" has a concurrency of 16, above the cap of scheduler "db": only 4 can run there at once.
}

func TestExplainRunsNothing(t *testing.T) {
	call := mono.FromFunc(func(context.Context) (int, error) { t.Error("the source ran"); return 0, nil })
	assert.Contains(t, call.Explain().String(), "FromFunc")
	explained := flux.From(call).FlatMap(func(int) mono.Mono[int] { t.Error("the callback ran"); return call }, 4).CollectList().Explain()
	assert.Contains(t, explained.String(), "no bound in CollectList, and at most 128 elsewhere")
	assert.Empty(t, explained.Warnings())
	assert.Contains(t, flux.Flux[int]{}.Explain().String(), "Error")
}

func TestExplainCountsTheSourcesOnOneScheduler(t *testing.T) {
	db := schedulers.NewBoundedElastic("db", 2, 1)
	defer db.Close()
	query := mono.Just(1).SubscribeOn(db)
	assert.Empty(t, flux.Merge[int](query, query, mono.Just(1)).Explain().Warnings())
	assert.Equal(t, `STAGE          RUNS ON     CONCURRENCY  HOLDS
| Just         db (cap 2)  -            -
+ SubscribeOn  db (cap 2)  -            -
| Just         db (cap 2)  -            -
+ SubscribeOn  db (cap 2)  -            -
| Just         db (cap 2)  -            -
+ SubscribeOn  db (cap 2)  -            -
Merge          -           3            768
In flight: at most 768 held by these stages.
Warning: Merge has a concurrency of 3, above the cap of scheduler "db": only 2 can run there at once.`,
		flux.Merge[int](query, query, query).Explain().String())
}

func TestExplainStopsInAHugeGraph(t *testing.T) {
	f := flux.Just(1)
	for range 60 {
		f = flux.Merge[int](f, f)
	}
	assert.Contains(t, f.Explain().String(), "the stages beyond the last 200")
}

func TestMermaidKeepsNamesAsText(t *testing.T) {
	assert.Equal(t, `flowchart TD
  s2["Range #34;#60;b#62;#93;#34;"]
  s1["PublishOn<br>on single (cap 1)<br>holds 256"]
  s2 --> s1
  style s1 fill:#dbeafe,color:#000
  notes>"In flight: at most 256 held by these stages."]`,
		flux.Range(0, 1).Checkpoint("<b>]").PublishOn(schedulers.Single()).Explain().Mermaid())
}

func TestAnErrorKeepsItsPathApartForEachSubscriber(t *testing.T) {
	_, shared := flux.Error[int](io.EOF).Name("a").Name("b").Name("c").ToSlice(t.Context())
	_, left := flux.Error[int](shared).Name("left").ToSlice(t.Context())
	_, right := mono.Error[int](shared).Checkpoint("right").Block(t.Context())
	_, file, line, _ := runtime.Caller(0)

	assert.EqualError(t, shared, "EOF [at a > b > c]")
	assert.EqualError(t, left, "EOF [at a > b > c > left]")
	placed, ok := errors.AsType[*millrace.StageError](right)
	require.True(t, ok)
	assert.Equal(t, millrace.Place{Name: "right", File: file, Line: line - 1}, placed.Path[3])
}

func TestNamesLeaveTheContextsErrorAlone(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	_, err := mono.FromFunc(func(ctx context.Context) (int, error) {
		cancel(io.EOF)
		return 0, context.Cause(ctx)
	}).Name("call").Block(ctx)
	assert.Same(t, io.EOF, err)
}

func TestLabelsMustNotBeEmpty(t *testing.T) {
	f := flux.Just(1)
	for _, bad := range []flux.Flux[int]{f.Name(""), f.Tag("", "v"), f.Checkpoint("")} {
		_, err := bad.ToSlice(t.Context())
		assert.ErrorIs(t, err, millrace.ErrInvalidArgument)
	}
}
