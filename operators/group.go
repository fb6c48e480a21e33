package operators

import (
	"container/list"
	"math"
	"slices"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/clock"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/router"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/stream"
)

// routed checks the arguments of a router, whose bound is its Prefetch plus the stage's Buffer.
func routed[T, K, G any](stage meta.Stage, args fault.Args, src millrace.Publisher[T], wrap func(K, millrace.Publisher[T]) G, options []Option,
	setup func(*router.Router[T, K]) router.Policy[T, K], more ...string,
) millrace.Publisher[G] {
	s, err := rule.Configure(args.Given("wrap", wrap != nil), hopPrefetch, options, append(more, "Prefetch")...)
	if err != nil {
		return Error[G](err)
	}
	stage.Buffer = int(min(stream.Plus(int64(stage.Buffer), int64(s.Prefetch)), math.MaxInt))
	return router.New(stage, stream.PlanOf(src), setup, wrap)
}

// GroupBy sends a stream for each key, as wrap makes it. It takes [Prefetch] and [IdleTimeout].
func GroupBy[T any, K comparable, G any](src millrace.Publisher[T], key func(T) K, wrap func(K, millrace.Publisher[T]) G, options ...Option) millrace.Publisher[G] {
	args := fault.Check("GroupBy").Given("key", key != nil)
	s, _ := rule.Configure(args, 0, options, "IdleTimeout", "Prefetch") // routed reports the error
	return routed(meta.Stage{Name: "GroupBy"}, args, src, wrap, options, func(r *router.Router[T, K]) router.Policy[T, K] {
		g := &grouper[T, K]{router: r, key: key, groups: map[K]*router.Branch[T, K]{}}
		policy := router.Policy[T, K]{Route: g.route, Left: g.left}
		if s.IdleTimeout > 0 {
			g.idle = &idleKeys[K]{limit: s.IdleTimeout, timer: r.NewTimer(), places: map[K]*list.Element{}}
			g.retired = map[K]*router.Branch[T, K]{}
			policy.Step = g.closeIdle
		}
		return policy
	}, "IdleTimeout")
}

type grouper[T any, K comparable] struct {
	router  *router.Router[T, K]
	key     func(T) K
	groups  map[K]*router.Branch[T, K]
	idle    *idleKeys[K] // nil without an IdleTimeout
	overdue []K
	retired map[K]*router.Branch[T, K] // idle groups that the stage below is still working on
}

func (g *grouper[T, K]) route(v T) {
	k := g.key(v)
	group := g.groups[k]
	if group == nil {
		group = g.router.NewBranchAfter(g.retired[k], k)
		if group == nil || !isFindable(k) {
			defer group.Complete()
			g.router.Send(group)
			return
		}
		g.groups[k] = group
	}
	if g.idle != nil {
		g.idle.touch(k)
	}
	g.router.Send(group)
}

func (g *grouper[T, K]) left(group, successor *router.Branch[T, K]) {
	switch k := group.Key(); {
	case g.groups[k] != group:
	case successor == nil:
		delete(g.groups, k)
	default:
		g.groups[k] = successor
	}
}

// closeIdle waits with a group that still holds elements, so that a key never has two at once.
func (g *grouper[T, K]) closeIdle() {
	for k, ok := g.idle.expired(); ok; k, ok = g.idle.expired() {
		g.overdue = append(g.overdue, k)
	}
	g.overdue = slices.DeleteFunc(g.overdue, func(k K) bool {
		group := g.groups[k]
		if group == nil || g.idle.places[k] != nil {
			return true
		}
		if !group.IsEmpty() {
			return false
		}
		delete(g.groups, k)
		if group.Retire(func() { delete(g.retired, k) }) {
			g.retired[k] = group
		}
		return true
	})
}

// idleKeys orders keys by when they last had an element.
type idleKeys[K comparable] struct {
	limit  time.Duration
	timer  *loop.Timer
	order  list.List // of *lastSeen, the oldest first
	places map[K]*list.Element
}

type lastSeen[K comparable] struct {
	key K
	at  time.Duration
}

func seenAt[K comparable](place *list.Element) *lastSeen[K] {
	seen, _ := place.Value.(*lastSeen[K])
	return seen
}

func (i *idleKeys[K]) touch(k K) {
	place := i.places[k]
	if place == nil {
		place = i.order.PushBack(&lastSeen[K]{key: k})
		i.places[k] = place
	}
	seenAt[K](place).at = clock.Now()
	i.order.MoveToBack(place)
	if !i.timer.Running() && !i.timer.Due() {
		i.timer.Start(i.limit)
	}
}

// expired removes the oldest key if its time is up. Otherwise it sets the timer for that.
func (i *idleKeys[K]) expired() (k K, ok bool) {
	if !i.timer.Due() {
		return k, false
	}
	if i.order.Len() == 0 {
		i.timer.Stop()
		return k, false
	}
	oldest := seenAt[K](i.order.Front())
	if left := i.limit - (clock.Now() - oldest.at); left > 0 {
		i.timer.Start(left)
		return k, false
	}
	i.order.Remove(i.places[oldest.key])
	delete(i.places, oldest.key)
	return oldest.key, true
}
