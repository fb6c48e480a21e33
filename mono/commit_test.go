package mono_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

// A ledger runs transactions whose work and commit take the given times.
type ledger struct {
	work, commit       time.Duration
	commits, rollbacks atomic.Int32
	refusals           atomic.Int32 // how many commits are still to fail
}

var errConflict = errors.New("could not serialize")

func connect(context.Context) (int, error) { return 0, nil }

func (l *ledger) transaction() number {
	return mono.UsingWhen(mono.Just(0), func(int) number { return mono.Just(1).DelayElement(l.work) }, l.end)
}

func (l *ledger) end(_ int, outcome error) mono.Mono[struct{}] {
	return mono.Go(func(context.Context) (struct{}, error) {
		if outcome != nil {
			l.rollbacks.Add(1)
			return struct{}{}, nil
		}
		time.Sleep(l.commit)
		if l.refusals.Add(-1) >= 0 {
			return struct{}{}, errConflict
		}
		l.commits.Add(1)
		return struct{}{}, nil
	})
}

func TestACommitThatTimesOutIsNotRepeated(t *testing.T) {
	backoff := resilience.NewBackoff(2, time.Second)
	twoSeconds := func(ctx context.Context) context.Context {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		time.AfterFunc(time.Minute, cancel)
		return ctx
	}
	for name, retry := range map[string]func(number) number{
		"Retry":        func(m number) number { return m.Retry(2) },
		"RetryBackoff": func(m number) number { return m.RetryBackoff(backoff) },
		"RetryWhen": func(m number) number {
			return m.RetryWhen(func(rounds millrace.Publisher[mono.Round]) millrace.Publisher[mono.Round] { return rounds })
		},
		"Backoff.Do": func(m number) number {
			block := func(ctx context.Context) error { _, err := m.Block(ctx); return err }
			return mono.FromFunc(func(ctx context.Context) (int, error) { return 0, backoff.Do(ctx, block) })
		},
	} {
		for stage, limited := range map[string]func(number) number{
			"in the commit":       func(m number) number { return m.Timeout(2 * time.Second) },
			"after it":            func(m number) number { return m.DelayElement(time.Hour).Timeout(time.Minute) },
			"outside another one": func(m number) number { return m.Timeout(time.Hour).Timeout(2 * time.Second) },
			"by TimeoutWhen":      func(m number) number { return m.TimeoutWhen(mono.Delay(2 * time.Second)) },
			"by a context":        func(m number) number { return m.ContextWrite(twoSeconds) },
			"as a Flux":           func(m number) number { return flux.From(m).Timeout(2 * time.Second).Last() },
			"in ConcatMap": func(m number) number {
				return flux.Range(0, 2).ConcatMap(func(int) number { return m }).TimeoutTotal(2 * time.Second).Last()
			},
			"in a nested Block": func(m number) number { return mono.Go(m.Block).Timeout(2 * time.Second) },
			"behind Share":      func(m number) number { return m.Share().Timeout(2 * time.Second) },
		} {
			t.Run(name+" "+stage, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					l := &ledger{work: time.Second, commit: 5 * time.Second}
					_, err := retry(limited(l.transaction())).Block(t.Context())
					require.ErrorIs(t, err, context.DeadlineExceeded)
					require.ErrorIs(t, err, millrace.ErrInDoubt)
					time.Sleep(time.Hour)
					assert.EqualValues(t, 1, l.commits.Load())
				})
			})
		}
	}
}

func TestWorkThatDidNotCommitIsRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := &ledger{work: time.Minute}
		_, err := slow.transaction().Timeout(time.Second).Retry(2).Block(t.Context())
		require.ErrorIs(t, err, millrace.ErrTimeout)
		require.NotErrorIs(t, err, millrace.ErrInDoubt)
		synctest.Wait()
		assert.EqualValues(t, 3, slow.rollbacks.Load())

		refused := &ledger{work: 2 * time.Second}
		refused.refusals.Store(1)
		_, err = refused.transaction().Retry(1).Timeout(3 * time.Second).Block(t.Context())
		require.ErrorIs(t, err, millrace.ErrTimeout)
		assert.NotErrorIs(t, err, millrace.ErrInDoubt)
	})
}

func TestAContextThatEndsSaysWhetherACommitHadBegun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for limit, commits := range map[time.Duration]int32{time.Second: 0, 3 * time.Second: 1} {
			l := &ledger{work: 2 * time.Second, commit: 2 * time.Second}
			ctx, cancel := context.WithTimeout(t.Context(), limit)
			_, err := l.transaction().Block(ctx)
			cancel()
			require.ErrorIs(t, err, context.DeadlineExceeded)
			assert.Equal(t, commits, l.commits.Load())
			assert.Equal(t, commits == 1, errors.Is(err, millrace.ErrInDoubt))
		}
	})
}

func TestACommitThatRunsOutOfItsOwnTimeIsNotRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		begun := 0
		_, err := mono.UsingWhen(mono.Just(0), mono.Just[int], func(int, error) number {
			begun++
			return mono.Never[int]().Timeout(time.Second)
		}).Retry(2).Block(t.Context())
		require.ErrorIs(t, err, millrace.ErrTimeout)
		require.ErrorIs(t, err, millrace.ErrInDoubt)
		assert.Equal(t, 1, begun)
	})
}

func TestCommitsWhoseElementsWereDeliveredLeaveNoDoubt(t *testing.T) {
	type stream = flux.Flux[int]
	for name, limit := range map[string]func(stream) stream{
		"Timeout": func(f stream) stream { return f.Timeout(time.Second) },
		"TimeoutWhen": func(f stream) stream {
			return f.TimeoutWhen(mono.Delay(time.Second), func(int) mono.Mono[int64] { return mono.Delay(time.Second) })
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			got, err := limit(flux.Concat[int](new(ledger).transaction(), mono.Never[int]())).Retry(1).ToSlice(t.Context())
			assert.Equal(t, []int{1, 1}, got, name)
			require.ErrorIs(t, err, millrace.ErrTimeout, name)
			assert.NotErrorIs(t, err, millrace.ErrInDoubt, name)
		})
	}
}

func TestTimeoutOrHidesNoCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &ledger{commit: time.Minute}
		_, err := l.transaction().TimeoutOr(time.Second, l.transaction()).Block(t.Context())
		require.ErrorIs(t, err, millrace.ErrInDoubt)
		_, err = flux.From(l.transaction()).TimeoutOr(time.Second, l.transaction()).ToSlice(t.Context())
		require.ErrorIs(t, err, millrace.ErrInDoubt)
		time.Sleep(time.Hour)
		assert.EqualValues(t, 2, l.commits.Load())
	})
}

func TestAConsumerHearsOfACommitWhoseResultItDidNotGet(t *testing.T) {
	for name, consume := range map[string]func(flux.Flux[int], context.Context) error{
		"ForEach": func(f flux.Flux[int], ctx context.Context) error {
			return f.ForEach(ctx, func(int) error { return nil })
		},
		"ToSlice": func(f flux.Flux[int], ctx context.Context) error { _, err := f.ToSlice(ctx); return err },
		"Seq": func(f flux.Flux[int], ctx context.Context) (last error) {
			for _, err := range f.Seq(ctx) {
				last = err
			}
			return last
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			for limit, doubt := range map[time.Duration]bool{5 * time.Second: false, 7 * time.Second: true} {
				l := &ledger{work: 2 * time.Second, commit: 2 * time.Second}
				ctx, cancel := context.WithTimeout(t.Context(), limit)
				err := consume(flux.Range(0, 9).ConcatMap(func(int) number { return l.transaction() }), ctx)
				cancel()
				require.ErrorIs(t, err, context.DeadlineExceeded, name)
				assert.Equal(t, doubt, errors.Is(err, millrace.ErrInDoubt), name)
			}
		})
	}
}

func TestAFailedReleaseAfterACommitIsNotRetried(t *testing.T) {
	errRelease := errors.New("release failed")
	disconnect := func(context.Context, int) error { return errRelease }
	onConnection := func(work number) number { return mono.Using(connect, func(int) number { return work }, disconnect) }
	// Its first begin comes too late, and cannot be rolled back.
	withSpare := func(l *ledger) (number, func(int) number, func(int, error) number) {
		var begun atomic.Int32
		begin := mono.Go(func(context.Context) (int, error) {
			id := begun.Add(1)
			if id == 1 {
				time.Sleep(time.Minute)
			}
			return int(id), nil
		})
		return begin.Timeout(time.Second).Retry(1), mono.Just[int], func(_ int, outcome error) number {
			if outcome != nil {
				return mono.Error[int](errRelease)
			}
			l.commits.Add(1)
			return mono.Empty[int]()
		}
	}
	for name, build := range map[string]func(*ledger) number{
		"a spare transaction":           func(l *ledger) number { return mono.UsingWhen(withSpare(l)) },
		"a spare transaction of a Flux": func(l *ledger) number { return flux.UsingWhen(withSpare(l)).Last() },
		"the connection":                func(l *ledger) number { return onConnection(l.transaction()) },
		"the connection of a UsingWhen": func(l *ledger) number {
			return mono.UsingWhen(mono.Just(0), func(int) number { return l.transaction() },
				func(int, error) number { return mono.Error[int](errRelease) })
		},
		"the connection of a Flux that is cut short": func(l *ledger) number {
			return flux.Using(connect, func(int) number { return l.transaction() }, disconnect).Next()
		},
		"the connection, past a nested Block": func(l *ledger) number { return onConnection(mono.Go(l.transaction().Block)) },
		"the connection, past a guard": func(l *ledger) number {
			return onConnection(l.transaction().Guard(resilience.NewBulkhead("db", 1, 0)).Timeout(time.Hour))
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l := new(ledger)
				_, err := build(l).Retry(2).Block(t.Context())
				assert.ErrorIs(t, err, errRelease)
				assert.ErrorIs(t, err, millrace.ErrInDoubt)
				assert.EqualValues(t, 1, l.commits.Load())
			})
		})
	}
	t.Run("but one after a refused commit is", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			l := new(ledger)
			l.refusals.Store(9)
			_, err := onConnection(l.transaction()).Retry(2).Block(t.Context())
			assert.NotErrorIs(t, err, millrace.ErrInDoubt)
			assert.EqualValues(t, 6, l.refusals.Load())
		})
	})
}

func TestAConnectionThatBreaksAfterManyCommitsIsOpenedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, errBroken := new(ledger), errors.New("broken")
		work := func(int) flux.Flux[int] { return flux.Concat[int](l.transaction(), mono.Error[int](errBroken)) }
		_, err := flux.Using(connect, work, func(context.Context, int) error { return errBroken }).Retry(2).ToSlice(t.Context())
		assert.NotErrorIs(t, err, millrace.ErrInDoubt)
		assert.EqualValues(t, 3, l.commits.Load())
	})
}

func TestElementsHideNoCommitThatIsUnderWay(t *testing.T) {
	type stream = flux.Flux[int]
	rows := func(l *ledger) stream {
		return flux.UsingWhen(mono.Just(0), func(int) stream { return flux.Range(0, 2) }, l.end)
	}
	for name, build := range map[string]func(*ledger) stream{
		"behind PublishOn": func(l *ledger) stream { return rows(l).PublishOn(schedulers.Goroutines()).Timeout(10 * time.Second) },
		"behind MapAsync": func(l *ledger) stream {
			return rows(l).MapAsync(func(ctx context.Context, _ int) (int, error) { return stubborn(connect, time.Second)(ctx) }, 4).
				TimeoutTotal(10 * time.Second)
		},
		"those of another stream": func(l *ledger) stream {
			return flux.Merge[int](l.transaction(), mono.Just(1).DelayElement(time.Second)).Timeout(10 * time.Second)
		},
		"its own, before the connection is released": func(l *ledger) stream {
			l.commit = 0
			return flux.Using(connect, func(int) number { return l.transaction() }, func(context.Context, int) error {
				time.Sleep(time.Minute)
				return nil
			}).Timeout(10 * time.Second)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l := &ledger{commit: time.Minute}
				err := build(l).Retry(2).ForEach(t.Context(), func(int) error { time.Sleep(time.Second); return nil })
				time.Sleep(time.Hour)
				assert.ErrorIs(t, err, millrace.ErrInDoubt)
				assert.EqualValues(t, 1, l.commits.Load())
			})
		})
	}
}

func TestASubscriberHearsThatItsContextEndedDuringACommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &ledger{commit: time.Minute}
		subscribe := func(stream flux.Flux[int], limit time.Duration) error {
			ctx, cancel := context.WithTimeout(t.Context(), limit)
			defer cancel()
			return stream.SubscribeFunc(ctx, nil, func(error) {}, nil).Wait()
		}
		assert.ErrorIs(t, subscribe(flux.From(l.transaction()), time.Second), millrace.ErrInDoubt)
		assert.NotErrorIs(t, subscribe(flux.From(l.transaction()).ConcatWith(flux.Never[int]()), time.Hour), millrace.ErrInDoubt,
			"the value of that commit was delivered")
	})
}
