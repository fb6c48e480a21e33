package flux_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
)

func ExampleFlux_Hedge() {
	var attempts atomic.Int64
	answer := flux.Defer(func(context.Context) flux.Flux[string] {
		if attempts.Add(1) == 1 {
			return flux.Never[string]() // this replica hangs
		}
		return flux.Just("hello", "world")
	})
	fmt.Println(answer.Hedge(resilience.NewHedge(1, time.Millisecond)).ToSlice(context.Background()))
	// Output: [hello world] <nil>
}

// oneForEachAttempt returns the stream whose nth subscription runs the nth of attempts.
func oneForEachAttempt(attempts ...flux.Flux[int]) (flux.Flux[int], *atomic.Int64) {
	started := new(atomic.Int64)
	return flux.Defer(func(context.Context) flux.Flux[int] { return attempts[started.Add(1)-1] }), started
}

func TestHedgeIsWonByTheFirstElement(t *testing.T) {
	type attempts = []flux.Flux[int]
	errA, errB := errors.New("a"), errors.New("b")
	after := func(seconds int, f flux.Flux[int]) flux.Flux[int] {
		return f.DelaySubscription(time.Duration(seconds) * time.Second)
	}
	one, two, never := flux.Just(1), flux.Just(2), flux.Never[int]()
	failA, failB := flux.Error[int](errA), flux.Error[int](errB)
	blocks := flux.From(mono.FromFunc(func(ctx context.Context) (int, error) {
		<-ctx.Done()
		return 0, ctx.Err()
	}))
	for name, c := range map[string]struct {
		attempts attempts // all that must start
		want     []int
		errs     []error
		seconds  int
	}{
		"a pause after the first element": {attempts{one.ConcatWith(after(60, one))}, []int{1, 1}, nil, 60},
		"the second wins":                 {attempts{never, after(1, two).ConcatWith(after(60, two))}, []int{2, 2}, nil, 71},
		"the first wins after all":        {attempts{after(15, one), never}, []int{1}, nil, 15},
		"two block in place":              {attempts{blocks, blocks, two}, []int{2}, nil, 20},
		"no more than the policy allows":  {attempts{after(99, one), never, never}, []int{1}, nil, 99},
		"completion wins":                 {attempts{never, flux.Empty[int]()}, nil, nil, 10},
		"a failure starts no attempt":     {attempts{after(1, failA)}, nil, []error{errA}, 1},
		"a failure at once":               {attempts{failA}, nil, []error{errA}, 0},
		"the first fails beside another":  {attempts{after(11, failA), after(5, two)}, []int{2}, nil, 15},
		"the second fails at once":        {attempts{after(15, one), failB}, []int{1}, nil, 15},
		"all fail":                        {attempts{after(15, failA), failB}, nil, []error{errA, errB}, 15},
		"the winner fails":                {attempts{never, two.ConcatWith(failB)}, []int{2}, []error{errB}, 10},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				source, started := oneForEachAttempt(c.attempts...)
				began := time.Now()
				got, err := source.Hedge(resilience.NewHedge(2, 10*time.Second)).ToSlice(t.Context())
				assert.Equal(t, c.want, got)
				assert.Equal(t, c.errs != nil, err != nil, "error: %v", err)
				for _, want := range c.errs {
					require.ErrorIs(t, err, want)
				}
				assert.Equal(t, time.Duration(c.seconds)*time.Second, time.Since(began))
				assert.EqualValues(t, len(c.attempts), started.Load())
			})
		})
	}
}

func TestHedgeSharesItsBudgetWithMonos(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		policy := resilience.NewHedge(5, time.Second, resilience.HedgeBudget(resilience.NewBudget(0, 2)))
		_, err := mono.Delay(1500 * time.Millisecond).Hedge(policy).Block(t.Context())
		require.NoError(t, err)

		source, started := oneForEachAttempt(flux.Just(1).DelayElements(5*time.Second), flux.Never[int]())
		_, err = source.Hedge(policy).ToSlice(t.Context())
		require.NoError(t, err)
		assert.EqualValues(t, 2, started.Load())
	})
}

func TestHedgeReportsThePanicOfALoser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reported error
		ctx := streamctx.WithDroppedErrorHook(t.Context(), func(_ context.Context, err error) { reported = err })
		source, _ := oneForEachAttempt(flux.Just(1).DelayElements(time.Minute), flux.Just(2).DoOnNext(func(int) { panic("bug") }))
		got, err := source.Hedge(resilience.NewHedge(1, time.Second)).ToSlice(ctx)
		require.NoError(t, err)
		assert.Equal(t, []int{1}, got)
		assert.ErrorAs(t, reported, new(*millrace.PanicError))
	})
}

func TestHedgeRefusesAZeroPolicy(t *testing.T) {
	_, err := flux.Just(1).Hedge(resilience.Hedge{}).ToSlice(t.Context())
	assert.ErrorIs(t, err, millrace.ErrInvalidArgument)
}

func TestHedgeOverAChannelLosesNothingSilently(t *testing.T) {
	for name, c := range map[string]struct {
		silence time.Duration
		closes  bool
		want    error
	}{
		"one attempt":                     {0, true, nil},
		"three attempts":                  {3 * time.Second, true, millrace.ErrLost},
		"three, and the channel stays on": {3 * time.Second, false, millrace.ErrLost},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ch := make(chan int, 6)
				time.AfterFunc(c.silence, func() {
					for i := range 6 {
						ch <- i
					}
					if c.closes {
						close(ch)
					}
				})
				// The delay makes sure that each attempt has taken an element before one wins.
				got, err := flux.FromChan(ch).DelayElements(time.Millisecond).Hedge(resilience.NewHedge(2, time.Second)).ToSlice(t.Context())
				require.ErrorIs(t, err, c.want)
				if c.want == nil {
					assert.Len(t, got, 6)
				}
			})
		})
	}
}

func TestHedgeCountsWhatALoserHasAlreadySent(t *testing.T) {
	for range 50 {
		synctest.Test(t, func(t *testing.T) {
			ch := make(chan int, 6)
			time.AfterFunc(3*time.Second, func() {
				for i := range 6 {
					ch <- i
				}
				close(ch)
			})
			got, err := flux.FromChan(ch).Hedge(resilience.NewHedge(2, time.Second)).ToSlice(t.Context())
			if len(got) < 6 {
				assert.ErrorIs(t, err, millrace.ErrLost)
			}
		})
	}
}
