package flux_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/millrace-go/millrace/flux"
)

func ExampleFlux_Map() {
	fmt.Println(flux.Just("a", "b").Map(strings.ToUpper).ToSlice(context.Background()))
	// Output: [A B] <nil>
}

func ExampleFlux_TryMap() {
	parse := func(_ context.Context, s string) (int, error) { return strconv.Atoi(s) }
	fmt.Println(flux.Just("1", "x", "3").TryMap(parse).ToSlice(context.Background()))
	// Output: [1] strconv.Atoi: parsing "x": invalid syntax
}

func ExampleFlux_Handle() {
	numbers := flux.Just("1", "#", "2", "end", "3").Handle(func(s string, emit func(int)) (bool, error) {
		if n, err := strconv.Atoi(s); err == nil {
			emit(n)
		}
		return s != "end", nil
	})
	fmt.Println(numbers.ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleFlux_MapNotNull() {
	flags := flux.Just("-v", "file", "-x").MapNotNull(func(arg string) (string, bool) { return strings.CutPrefix(arg, "-") })
	fmt.Println(flags.ToSlice(context.Background()))
	// Output: [v x] <nil>
}

func ExampleFlux_OfType() {
	fmt.Println(flux.Just[any](1, "a", 2).OfType[int]().ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleFlux_Cast() {
	fmt.Println(flux.Just[any](1, "a", 2).Cast[int]().ToSlice(context.Background()))
	// Output: [1] millrace: invalid argument: Cast: the type of an element is string, want int
}

func ExampleFlux_Index() {
	fmt.Println(flux.Just("a", "b").Index().ToSlice(context.Background()))
	// Output: [{0 a} {1 b}] <nil>
}

func ExampleFlux_Scan() {
	fmt.Println(flux.Range(1, 3).Scan(0, func(sum, n int) int { return sum + n }).ToSlice(context.Background()))
	// Output: [0 1 3 6] <nil>
}

func ExampleFlux_ScanWith() {
	result := flux.Just("a", "b").ScanWith(func() string { return "." }, func(path, dir string) string { return path + "/" + dir })
	fmt.Println(result.ToSlice(context.Background()))
	// Output: [. ./a ./a/b] <nil>
}

func ExampleFlux_FlatMapIterable() {
	fmt.Println(flux.Just("a b", "", "c").FlatMapIterable(strings.Fields).ToSlice(context.Background()))
	// Output: [a b c] <nil>
}

func ExampleFlux_ConcatMapIterable() {
	fmt.Println(flux.Just("a b", "c").ConcatMapIterable(strings.Fields).ToSlice(context.Background()))
	// Output: [a b c] <nil>
}

func ExampleFlux_Sort() {
	fmt.Println(flux.Just(3, 1, 2).Sort(cmp.Compare).ToSlice(context.Background()))
	// Output: [1 2 3] <nil>
}

func ExampleFlux_Hide() {
	fmt.Println(flux.Range(1, 2).Hide().ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleFlux_Buffer() {
	fmt.Println(flux.Range(1, 5).Buffer(2).ToSlice(context.Background()))
	// Output: [[1 2] [3 4] [5]] <nil>
}

func ExampleFlux_Transform() {
	tidy := func(f flux.Flux[string]) flux.Flux[string] { return f.Map(strings.TrimSpace).Distinct(flux.Self) }
	fmt.Println(flux.Just(" a", "a ", "b").Transform(tidy).ToSlice(context.Background()))
	// Output: [a b] <nil>
}

func ExampleFlux_TransformDeferred() {
	gaps := flux.Just(1, 4, 9).TransformDeferred(func(_ context.Context, f flux.Flux[int]) flux.Flux[int] {
		last := 0 // one for each subscription
		return f.Map(func(n int) (gap int) {
			gap, last = n-last, n
			return gap
		})
	})
	fmt.Println(gaps.Repeat(1).ToSlice(context.Background()))
	// Output: [1 3 5 1 3 5] <nil>
}

func ExampleFlux_As() {
	fmt.Println(flux.Range(1, 4).As(flux.Sum).Block(context.Background()))
	// Output: 10 <nil>
}

func ExampleFlux_Materialize() {
	fmt.Println(flux.Just(1).ConcatWith(flux.Error[int](errors.New("boom"))).Materialize().ToSlice(context.Background()))
	// Output: [{next 1 <nil>} {error 0 boom}] <nil>
}

func ExampleDematerialize() {
	signals := flux.Just(flux.Signal[int]{Kind: flux.SignalNext, Value: 1}, flux.Signal[int]{Kind: flux.SignalError, Err: errors.New("boom")})
	fmt.Println(flux.Dematerialize(signals).ToSlice(context.Background()))
	// Output: [1] boom
}

func ExampleFlux_SwitchOnFirst() {
	cells := flux.Just("name", "Ada", "Bo").SwitchOnFirst(func(header flux.Signal[string], all flux.Flux[string]) flux.Flux[string] {
		return all.Skip(1).Map(func(cell string) string { return header.Value + "=" + cell })
	})
	fmt.Println(cells.ToSlice(context.Background()))
	// Output: [name=Ada name=Bo] <nil>
}

func ExampleFlux_ContextWrite() {
	type user struct{}
	greet := func(ctx context.Context, greeting string) (string, error) {
		return fmt.Sprint(greeting, ctx.Value(user{})), nil
	}
	asAda := func(ctx context.Context) context.Context { return context.WithValue(ctx, user{}, "Ada") }
	fmt.Println(flux.Just("hello, ").TryMap(greet).ContextWrite(asAda).ToSlice(context.Background()))
	// Output: [hello, Ada] <nil>
}
