package registry

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

// A crowd is many subscriptions that share two schedulers and one ledger.
type crowd struct {
	ledger  ledger
	io, cpu *schedulers.Pool
	open    atomic.Int64
	mu      sync.Mutex
	endings map[string]int
}

// TestStress opens 100,000 subscriptions, and then lets them run, be cancelled,
// time out, panic and be rejected at random. The bubble fails the test if any
// goroutine is left.
func TestStress(t *testing.T) {
	const subscriptions, waves = 100_000, 100
	synctest.Test(t, func(t *testing.T) {
		c := &crowd{
			io:      schedulers.NewBoundedElastic("io", 256, 2, schedulers.IdleTTL(tick)),
			cpu:     schedulers.NewParallel("cpu", 4),
			endings: map[string]int{},
		}
		random := rand.New(rand.NewPCG(1, 2))
		members := make([]*member, subscriptions)
		for i := range members {
			members[i] = c.join(quiet(t.Context()), random)
		}
		synctest.Wait()
		assert.EqualValues(t, subscriptions, c.open.Load(), "subscriptions open at once")

		for wave := range slices.Chunk(members, subscriptions/waves) {
			var drivers sync.WaitGroup
			for _, act := range []func(*member){(*member).start, (*member).disturb} {
				drivers.Go(func() {
					for _, m := range wave {
						act(m)
					}
				})
			}
			drivers.Wait()
			time.Sleep(8 * tick)
		}
		time.Sleep(time.Second)

		c.mu.Lock()
		defer c.mu.Unlock()
		assert.Zero(t, c.open.Load(), "subscriptions that did not end")
		assert.NoError(t, c.ledger.audit(0))
		assert.Equal(t, []string{"cancelled", "completed", "context", "panicked", "rejected", "timed out"}, slices.Sorted(maps.Keys(c.endings)))
		for _, pool := range []*schedulers.Pool{c.io, c.cpu} {
			stats := pool.Stats()
			assert.Zero(t, stats.Workers+stats.Running+stats.Queued, "%+v", stats)
		}
		issued, _ := c.ledger.count()
		t.Logf("%d elements; endings: %v", issued, c.endings)
	})
}

// A member is one subscriber of a crowd.
type member struct {
	*crowd
	subscription millrace.Subscription
	endContext   func()
	lot          int
	ended        atomic.Bool
}

func (c *crowd) join(ctx context.Context, random *rand.Rand) *member {
	m := &member{crowd: c, lot: random.IntN(10)}
	if m.lot == 0 {
		var cancel context.CancelCauseFunc
		ctx, cancel = context.WithCancelCause(ctx)
		m.endContext = func() { cancel(errContextEnded) }
	}
	delay, panics := time.Duration(random.IntN(4))*tick, random.IntN(50) == 0
	work := func(context.Context) (item, error) {
		if time.Sleep(delay); panics {
			panic(errPlanned)
		}
		return c.ledger.issue(), nil
	}
	calls := flux.Range(0, 1+random.IntN(2)).
		FlatMap(func(int) M { return mono.FromFunc(work).SubscribeOn(c.io).Timeout(5 * tick) }, 1+random.IntN(2)).
		PublishOn(c.cpu)
	// ConcatMap holds the calls back until there is demand.
	flux.Just(calls).ConcatMap(func(f F) F { return f }).
		DoOnNext(func(v item) { c.ledger.note(v, delivered) }).
		DoOnDiscard(func(v item) { c.ledger.note(v, discarded) }).
		Subscribe(ctx, m)
	return m
}

func (m *member) start() { m.subscription.Request(millrace.Unbounded) }

func (m *member) disturb() {
	switch m.lot {
	case 0:
		m.endContext()
	case 1, 2:
		m.subscription.Cancel()
		m.end("cancelled")
	}
}

func (m *member) end(how string) {
	if !m.ended.Swap(true) {
		m.open.Add(-1)
		m.mu.Lock()
		defer m.mu.Unlock()
		m.endings[how]++
	}
}

func (m *member) OnSubscribe(s millrace.Subscription) {
	m.subscription = s
	m.open.Add(1)
}

func (*member) OnNext(item)   {}
func (m *member) OnComplete() { m.end("completed") }

func (m *member) OnError(err error) {
	switch {
	case errors.Is(err, errContextEnded):
		m.end("context")
	case errors.Is(err, millrace.ErrTimeout):
		m.end("timed out")
	case isRejection(err):
		m.end("rejected")
	case isPanic(err):
		m.end("panicked")
	default:
		m.end(err.Error())
	}
}
