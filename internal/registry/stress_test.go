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

// A crowd is many subscriptions that share their schedulers and one ledger.
type crowd struct {
	ledger            ledger
	roomy, tight, cpu *schedulers.Pool
	release           chan struct{} // every member's first call waits for it
	calling, open     atomic.Int64
	mu                sync.Mutex
	endings           map[string]int
}

// TestStress brings every subscription into the middle of a call, and then lets all
// of them go at once, to finish, be cancelled, time out, panic and be rejected at
// random. The bubble fails the test if any goroutine is left.
func TestStress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &crowd{
			roomy:   schedulers.NewBoundedElastic("roomy", crowdSize, 1, schedulers.IdleTTL(tick)),
			tight:   schedulers.NewBoundedElastic("tight", crowdSize/32, 2, schedulers.IdleTTL(tick)),
			cpu:     schedulers.NewParallel("cpu", 4),
			release: make(chan struct{}),
			endings: map[string]int{},
		}
		random := rand.New(rand.NewPCG(1, 2))
		members := make([]*member, crowdSize)
		for i := range members {
			members[i] = c.join(quiet(t.Context()), random)
		}
		synctest.Wait()
		assert.EqualValues(t, crowdSize, c.open.Load(), "subscriptions open at once")
		assert.EqualValues(t, crowdSize, c.calling.Load(), "calls running at once")

		close(c.release)
		for _, m := range members {
			m.disturb()
		}
		time.Sleep(time.Second)

		c.mu.Lock()
		defer c.mu.Unlock()
		assert.Zero(t, c.open.Load(), "subscriptions that did not end")
		assert.Zero(t, c.calling.Load(), "calls that did not return")
		assert.NoError(t, c.ledger.audit(0))
		assert.Equal(t, []string{"cancelled", "completed", "context", "panicked", "rejected", "timed out"}, slices.Sorted(maps.Keys(c.endings)))
		for _, pool := range []*schedulers.Pool{c.roomy, c.tight, c.cpu} {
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
	disturbAfter time.Duration
	ended        atomic.Bool
}

func (c *crowd) join(ctx context.Context, random *rand.Rand) *member {
	m := &member{crowd: c, lot: random.IntN(10), disturbAfter: time.Duration(random.IntN(6)) * tick}
	if m.lot == 0 {
		var cancel context.CancelCauseFunc
		ctx, cancel = context.WithCancelCause(ctx)
		m.endContext = func() { cancel(errContextEnded) }
	}
	first, later := c.call(c.roomy, random), c.call(c.tight, random)
	flux.From(first).ConcatWith(flux.Range(0, random.IntN(3)).FlatMap(func(int) M { return later }, 1+random.IntN(2))).
		PublishOn(c.cpu).
		DoOnNext(func(v item) { c.ledger.note(v, delivered) }).
		DoOnDiscard(func(v item) { c.ledger.note(v, discarded) }).
		Subscribe(ctx, m)
	return m
}

// call ignores its context, so that its result may come when nobody wants it any more.
func (c *crowd) call(pool *schedulers.Pool, random *rand.Rand) M {
	delay, panics := time.Duration(random.IntN(7))*tick, random.IntN(50) == 0
	return mono.FromFunc(func(context.Context) (item, error) {
		c.calling.Add(1)
		defer c.calling.Add(-1)
		<-c.release
		if time.Sleep(delay); panics {
			panic(errPlanned)
		}
		return c.ledger.issue(), nil
	}).SubscribeOn(pool).Timeout(5 * tick)
}

// disturb falls on the same ticks as the calls' ends and timeouts, and so races them.
func (m *member) disturb() {
	switch m.lot {
	case 0:
		time.AfterFunc(m.disturbAfter, m.endContext)
	case 1, 2:
		time.AfterFunc(m.disturbAfter, func() {
			m.subscription.Cancel()
			m.end("cancelled")
		})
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
	s.Request(millrace.Unbounded)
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
