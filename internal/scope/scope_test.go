package scope

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/internal/clock"
)

var errFirst, errSecond = errors.New("first"), errors.New("second")

func newScope(ctx context.Context) *Scope {
	root := new(Root)
	root.Init(ctx, Stoppable, IdleFunc(nil))
	return &root.Scope
}

func listen(t *testing.T, s *Scope, fn func()) *Listener {
	l := &Listener{Owner: InterruptFunc(fn)}
	require.True(t, s.Listen(l))
	return l
}

func isDone(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return true
	default:
		return false
	}
}

func TestStoppingEndsTheSubtreeAndNothingElse(t *testing.T) {
	for _, depth := range []int{1, 3 * longestWalk} {
		root := newScope(t.Context())
		stopped, sibling := root.Child(Stoppable), root.Child(Stoppable)
		leaf := stopped
		for range depth {
			leaf = leaf.Child(Stoppable).Child(Plain)
		}
		detached := leaf.Uncancellable()
		require.False(t, leaf.Ended())
		stopped.Stop(nil)
		assert.Equal(t, context.Canceled, leaf.Err())
		assert.True(t, isDone(leaf))
		assert.False(t, leaf.Listen(new(Listener)))
		for _, s := range []*Scope{root, sibling, detached} {
			assert.NoError(t, s.Err())
		}
	}
}

func TestEachListenerFindsEveryScopeEnded(t *testing.T) {
	root := newScope(t.Context())
	var contexts []context.Context
	told := 0
	for _, s := range []*Scope{root, root.Child(Stoppable), root.Child(Stoppable).Child(Stoppable)} {
		listen(t, s, func() {
			told++
			for _, ctx := range contexts {
				assert.True(t, isDone(ctx))
			}
		})
		derived, cancel := context.WithCancel(s)
		defer cancel()
		contexts = append(contexts, s, derived)
	}
	root.Stop(nil)
	root.Stop(nil)
	assert.Equal(t, 3, told)
}

func TestAListenerIsRemovedOrToldButNotBoth(t *testing.T) {
	for range 500 {
		s, told := newScope(t.Context()), false
		l := listen(t, s, func() { told = true })
		var stopper sync.WaitGroup
		stopper.Go(func() { s.Stop(nil) })
		runtime.Gosched()
		removed := l.Remove()
		stopper.Wait()
		require.NotEqual(t, removed, told)
	}
}

func TestAGoexitInOneListenerSparesNoOther(t *testing.T) {
	s, told := newScope(t.Context()), false
	listen(t, s, runtime.Goexit)
	listen(t, s, func() { told = true })
	var stopper sync.WaitGroup
	stopper.Go(func() { s.Stop(nil) })
	stopper.Wait()
	assert.True(t, told)
}

func TestAStoppedChildLeavesNothingInItsParent(t *testing.T) {
	root := newScope(t.Context())
	child := root.Child(Stoppable)
	require.False(t, child.Ended())
	assert.False(t, root.state.Load().real, "nobody has listened yet")
	listen(t, child, func() {})
	_, cancel := context.WithCancel(root)
	require.NotNil(t, root.state.Load().first)
	child.Stop(nil)
	cancel()
	assert.Nil(t, root.state.Load().first)
}

func TestTheFirstFailureIsTheCauseEverywhere(t *testing.T) {
	root := newScope(t.Context())
	child := root.Child(Stoppable)
	early, cancelEarly := context.WithTimeout(child, time.Hour)
	defer cancelEarly()
	require.NoError(t, context.Cause(child))
	root.Stop(errFirst)
	root.Stop(errSecond)
	child.Stop(errSecond)
	late, cancelLate := context.WithCancel(child)
	defer cancelLate()
	for i, ctx := range []context.Context{root, child, root.Child(Stoppable), early, late, context.WithValue(child, scopeKey{}, nil)} {
		assert.Equal(t, context.Canceled, ctx.Err(), i)
		assert.Equal(t, errFirst, context.Cause(ctx), i)
	}
	assert.NoError(t, context.Cause(child.Uncancellable()))
}

func TestAScopeKeepsItsCauseWhenTheSubscribersContextEndsLater(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	s := newScope(ctx)
	s.Stop(errFirst)
	cancel(errSecond)
	assert.Equal(t, errFirst, context.Cause(s))
}

func TestTheSubscribersDeadlineAndCauseReachEveryScope(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		want := time.Now().Add(time.Second)
		ctx, cancel := context.WithDeadlineCause(t.Context(), want, errFirst)
		defer cancel()
		root := newScope(ctx)
		heard, unheard := root.Child(Stoppable), root.Child(Stoppable)
		derived, cancelDerived := context.WithCancel(heard)
		defer cancelDerived()
		<-derived.Done()
		for _, each := range []context.Context{heard, unheard, derived} {
			deadline, _ := each.Deadline()
			assert.Equal(t, want, deadline)
			assert.Equal(t, context.DeadlineExceeded, each.Err())
			assert.Equal(t, errFirst, context.Cause(each))
		}
		_, has := heard.Uncancellable().Deadline()
		assert.False(t, has)
	})
}

func TestChildrenOfPackageContextNeedNoGoroutine(t *testing.T) {
	s, before := newScope(t.Context()), runtime.NumGoroutine()
	for range 100 {
		_, cancel := context.WithCancel(s)
		defer cancel()
	}
	assert.Less(t, runtime.NumGoroutine()-before, 50)
}

func TestAQuietStopInterruptsButLeavesTheContextAlone(t *testing.T) {
	root := newScope(t.Context())
	quiet, told := root.Child(Quiet), false
	listen(t, quiet, func() { told = true })
	quiet.Stop(nil)
	assert.True(t, told)
	assert.True(t, quiet.Ended())
	assert.NoError(t, quiet.Err())
	assert.False(t, isDone(quiet))
	root.Stop(nil)
	assert.True(t, isDone(quiet))
}

func TestAScopePrintsAsAContext(t *testing.T) {
	s := newScope(t.Context()).Child(Stoppable)
	assert.Equal(t, "context.Background.WithCancel.WithSubscription", fmt.Sprintf("%+v", s))
	assert.Equal(t, "context.Background.WithCancel.WithSubscription.WithoutCancel", fmt.Sprint(context.WithoutCancel(s)))
	assert.Equal(t, fmt.Sprint(s), fmt.Sprint(s.Handoff()))
}

type fireFunc func()

func (f fireFunc) Fire() { f() }

func TestTimersFireOnTimeUnlessStoppedAndDoNotWaitForEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, now, fired := newScope(t.Context()), clock.Now(), make(chan time.Duration, 9)
		start := func(after time.Duration) *Timer {
			timer := &Timer{Owner: fireFunc(func() {
				fired <- clock.Now() - now
				<-t.Context().Done()
			})}
			s.Child(Plain).StartTimer(timer, now, now+after)
			return timer
		}
		last, first, middle := start(50), start(10), start(30)
		start(20)
		start(20)
		assert.True(t, s.StopTimer(first))
		assert.True(t, s.StopTimer(middle))
		assert.Equal(t, []time.Duration{20, 20, 50}, []time.Duration{<-fired, <-fired, <-fired})
		assert.False(t, s.StopTimer(last))
	})
}

func TestAWaiterWaitsForEveryHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w Waiter
		require.NoError(t, w.Open(t.Context(), "Block", Plain))
		held, began := w.Scope.Child(Stoppable), time.Now()
		held.Hold()
		time.AfterFunc(time.Hour, held.Release)
		w.Finish(errFirst)
		assert.Equal(t, errFirst, w.Wait())
		assert.Equal(t, time.Hour, time.Since(began))
	})
}

func TestARaceHasOneWinner(t *testing.T) {
	var inTime, late Race
	inTime.Open(newScope(t.Context()), IdleFunc(nil))
	assert.True(t, inTime.Finish())
	assert.False(t, inTime.Expire())

	late.Open(newScope(t.Context()), IdleFunc(nil))
	assert.True(t, late.Expire())
	assert.False(t, late.Finish())
	late.GiveUp(errFirst)
	assert.Equal(t, context.DeadlineExceeded, late.Above.Err())
	assert.Equal(t, errFirst, context.Cause(&late.Above))
}

func TestOnlyAFailedReleaseChangesAVerdict(t *testing.T) {
	var dropped []error
	s := newScope(Configure(t.Context(), func(settings *Settings) {
		settings.OnDroppedError = func(_ context.Context, err error) { dropped = append(dropped, err) }
	}))
	assert.NoError(t, s.Settle(nil, ErrCancelled))
	assert.NoError(t, s.Settle(nil, errFirst))
	assert.ErrorIs(t, s.Settle(nil, FailedRelease(errSecond)), errSecond)
	both := s.Settle(errFirst, FailedRelease(errSecond))
	assert.ErrorIs(t, both, errFirst)
	assert.ErrorIs(t, both, errSecond)
	assert.Equal(t, []error{errFirst}, dropped)
}
