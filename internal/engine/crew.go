package engine

import (
	"math"

	"github.com/millrace-go/millrace/internal/pool"
)

// A crew is what the Jobs of one Core share.
//
// Calls so short that one worker keeps up with all of them are handled in
// rounds. The worker does not run the Core after each: it leaves the gate to a
// task at the back of the pool's queue, which finds all the answers at once and
// starts the next calls. If a call blocks after all, the pool's scout
// takes that task like any other, so no answer is held back.
type crew struct {
	core   *Core
	jobs   []*job
	own    *site
	loaded []*pool.Task // for own
	sites  map[*pool.Target]*site
	last   struct {
		target *pool.Target
		site   *site
	}

	round   pool.Task
	inRound bool
	rota    rota
}

// A site is a pool that calls run on, and the Scope that they get there.
type site struct {
	pool  *pool.Pool
	scope *Scope
}

func (s *site) submit(task *pool.Task) {
	if err := s.pool.Submit(task); err != nil {
		task.Job.Reject(err)
	}
}

// withdraw ends a call that has not begun.
func (s *site) withdraw(task *pool.Task) {
	if s.pool.Withdraw(task) {
		task.Job.Reject(ErrCancelled)
	}
}

// mostSites bounds what a crew remembers when each element brings its own scheduler.
const mostSites = 64

//go:noinline
func (c *Core) hire[_ lazy](j *job, typed pool.Job, discardValue func()) {
	if c.crew == nil {
		c.crew = &crew{core: c}
		c.crew.round.Job = c.crew
	}
	j.core, j.task.Job, j.answer.handler, j.discardValue = c, typed, j, discardValue
	c.crew.jobs = append(c.crew.jobs, j)
}

// InRound reports whether answers come so fast that Step should send on all it
// has before it starts more.
func (c *Core) InRound[_ lazy]() bool { return c.crew != nil && c.crew.inRound }

// Launch makes the calls that Jobs have been loaded with, on goroutines of the Core's own.
func (c *Core) Launch[_ lazy]() {
	w := c.crew
	if c.lane == nil { // at a home, the Core's state stays put
		w.rota.count(w, len(w.loaded))
	}
	if w.rota.width > 0 {
		w.rota.deal(w.loaded)
	} else {
		w.own.pool.SubmitAll(w.loaded)
	}
	w.loaded = w.loaded[:0]
}

func (w *crew) newSite(p *pool.Pool, home *pool.Target) *site {
	scope := w.core.scope.child(false)
	scope.home, scope.segment = home, &segment{run: scope.segment.run}
	return &site{p, scope}
}

// ownSite has no cap and no idle goroutines: the stage bounds its own concurrency.
func (w *crew) ownSite() *site {
	if w.own == nil {
		w.own = w.newSite(newOwnPool(), nil)
	}
	return w.own
}

func newOwnPool() *pool.Pool { return pool.New(pool.Config{Workers: math.MaxInt}) }

// siteOn returns nil if tasks for target need more than its pool's Submit.
func (w *crew) siteOn[_ lazy](target *pool.Target) *site {
	if w.last.target == target {
		return w.last.site
	}
	return w.findSite(target)
}

func (w *crew) findSite(target *pool.Target) *site {
	found, known := w.sites[target]
	if !known {
		scope := &w.core.scope
		if t := scope.resolve(target); t.Pool != nil && t.Decorate == nil && scope.hooks.blocked == nil {
			found = w.newSite(t.Pool, t)
		}
		if w.sites == nil || len(w.sites) == mostSites {
			w.sites = map[*pool.Target]*site{}
		}
		w.sites[target] = found
	}
	w.last.target, w.last.site = target, found
	return found
}

func (w *crew) abandon() {
	for _, j := range w.jobs {
		j.abandon()
	}
}

// Run is a round. The task was given the gate.
func (w *crew) Run() {
	w.inRound = true
	w.core.drain()
}

// Reject gives the gate back when the pool is closed under a round. The answers still count.
func (w *crew) Reject(error) { w.core.drain() }
