package mono_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func ExampleMono_Map() {
	fmt.Println(mono.Just("a").Map(strings.ToUpper).Block(context.Background()))
	// Output: A <nil>
}

func ExampleMono_TryMap() {
	result := mono.Just("42").TryMap(func(_ context.Context, s string) (int, error) { return strconv.Atoi(s) })
	fmt.Println(result.Block(context.Background()))
	// Output: 42 <nil>
}

func ExampleMono_FlatMap() {
	result := mono.Just(7).FlatMap(func(id int) mono.Mono[string] { return mono.Just(fmt.Sprint("user", id)) })
	fmt.Println(result.Block(context.Background()))
	// Output: user7 <nil>
}

func ExampleMono_Filter() {
	fmt.Println(mono.Just(3).Filter(func(n int) bool { return n%2 == 0 }).Block(context.Background()))
	// Output: 0 millrace: no value
}

func ExampleMono_FilterWhen() {
	result := mono.Just("fig").FilterWhen(func(name string) mono.Mono[bool] { return mono.Just(name != "pear") })
	fmt.Println(result.Block(context.Background()))
	// Output: fig <nil>
}

func ExampleMono_Handle() {
	port := mono.Just("8080").Handle(func(s string, emit func(int)) error {
		n, err := strconv.Atoi(s)
		if n > 0 {
			emit(n)
		}
		return err
	})
	fmt.Println(port.Block(context.Background()))
	// Output: 8080 <nil>
}

func ExampleMono_MapNotNull() {
	result := mono.Just("-v").MapNotNull(func(arg string) (string, bool) { return strings.CutPrefix(arg, "-") })
	fmt.Println(result.Block(context.Background()))
	// Output: v <nil>
}

func ExampleMono_OfType() {
	fmt.Println(mono.Just[any]("a").OfType[int]().Block(context.Background()))
	// Output: 0 millrace: no value
}

func ExampleMono_Cast() {
	fmt.Println(mono.Just[any](time.Second).Cast[fmt.Stringer]().Block(context.Background()))
	// Output: 1s <nil>
}

func ExampleMono_Hide() {
	fmt.Println(mono.Just(1).Hide().Block(context.Background()))
	// Output: 1 <nil>
}

func ExampleMono_Transform() {
	sturdy := func(m mono.Mono[int]) mono.Mono[int] { return m.Retry(2).OnErrorReturn(-1) }
	fmt.Println(mono.Error[int](errors.New("boom")).Transform(sturdy).Block(context.Background()))
	// Output: -1 <nil>
}

func ExampleMono_TransformDeferred() {
	bounded := func(ctx context.Context, m mono.Mono[int]) mono.Mono[int] {
		if _, ok := ctx.Deadline(); ok {
			return m
		}
		return m.Timeout(time.Millisecond).OnErrorReturn(-1)
	}
	fmt.Println(mono.Never[int]().TransformDeferred(bounded).Block(context.Background()))
	// Output: -1 <nil>
}

func ExampleMono_As() {
	twice := func(m mono.Mono[int]) flux.Flux[int] { return flux.From(m).Repeat(1) }
	fmt.Println(mono.Just(1).As(twice).ToSlice(context.Background()))
	// Output: [1 1] <nil>
}

func ExampleMono_Single() {
	fmt.Println(mono.Empty[int]().Single().Block(context.Background()))
	// Output: 0 millrace: no value: Single: the stream was empty
}

func ExampleMono_SingleOptional() {
	fmt.Println(mono.Empty[int]().SingleOptional().Block(context.Background()))
	// Output: <nil> <nil>
}

func ExampleMono_HasElement() {
	fmt.Println(mono.Empty[int]().HasElement().Block(context.Background()))
	// Output: false <nil>
}

func ExampleMono_SwitchIfEmpty() {
	fmt.Println(mono.Empty[string]().SwitchIfEmpty(mono.Just("from the database")).Block(context.Background()))
	// Output: from the database <nil>
}

func ExampleMono_DefaultIfEmpty() {
	fmt.Println(mono.Empty[int]().DefaultIfEmpty(8080).Block(context.Background()))
	// Output: 8080 <nil>
}

func ExampleMono_IgnoreElement() {
	fmt.Println(mono.Just(1).IgnoreElement().Block(context.Background()))
	// Output: 0 millrace: no value
}

func ExampleIgnoreElements() {
	fmt.Println(mono.IgnoreElements(flux.Range(1, 3)).Block(context.Background()))
	// Output: 0 millrace: no value
}

func ExampleMono_Then() {
	fmt.Println(mono.Just(1).Then(mono.Just("next")).Block(context.Background()))
	// Output: next <nil>
}

func ExampleMono_ThenReturn() {
	fmt.Println(mono.Empty[int]().ThenReturn("done").Block(context.Background()))
	// Output: done <nil>
}

func ExampleMono_ThenEmpty() {
	fmt.Println(mono.Just(1).ThenEmpty(flux.Error[int](errors.New("boom"))).Block(context.Background()))
	// Output: {} boom
}

func ExampleMono_DelayUntil() {
	save := func(n int) mono.Mono[int] { return mono.Just(n).DoOnNext(func(n int) { fmt.Println("saved", n) }) }
	fmt.Println(mono.Just(1).DelayUntil(save).Block(context.Background()))
	// Output:
	// saved 1
	// 1 <nil>
}

func ExampleMono_Materialize() {
	fmt.Println(mono.Error[int](errors.New("boom")).Materialize().Block(context.Background()))
	// Output: {error 0 boom} <nil>
}

func ExampleDematerialize() {
	result := mono.Dematerialize(mono.Just(mono.Signal[int]{Kind: mono.SignalNext, Value: 1}))
	fmt.Println(result.Block(context.Background()))
	// Output: 1 <nil>
}

func ExampleMono_ContextWrite() {
	type user struct{}
	who := mono.FromFunc(func(ctx context.Context) (any, error) { return ctx.Value(user{}), nil })
	result := who.ContextWrite(func(ctx context.Context) context.Context { return context.WithValue(ctx, user{}, "Ada") })
	fmt.Println(result.Block(context.Background()))
	// Output: Ada <nil>
}

func ExampleMono_SubscribeOn() {
	result := mono.FromSupplier(func() string { return "read slowly" }).SubscribeOn(schedulers.BoundedElastic())
	fmt.Println(result.Block(context.Background()))
	// Output: read slowly <nil>
}

func ExampleMono_PublishOn() {
	fmt.Println(mono.Just("a").PublishOn(schedulers.Parallel()).Map(strings.ToUpper).Block(context.Background()))
	// Output: A <nil>
}

func ExampleMono_CancelOn() {
	handle := mono.Never[int]().DoOnCancel(func() { fmt.Println("disconnecting") }).
		CancelOn(schedulers.BoundedElastic()).
		SubscribeFunc(context.Background(), nil, nil, nil)
	handle.Cancel()
	fmt.Println(handle.Wait())
	// Output:
	// disconnecting
	// context canceled
}
