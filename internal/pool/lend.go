package pool

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
)

// saturatedPools counts the elastic pools that have been full lately. While there is none,
// a blocking call need not find out where it is: the task that fills a pool will.
var saturatedPools atomic.Int32

// nonBlockingAtWork counts the workers that are running tasks which must not block.
var nonBlockingAtWork atomic.Int32

// A lender is a scheduler whose tasks may block on its other tasks.
type lender interface {
	lend()
	reclaim(ctx context.Context)
}

// A Caller is the goroutine of one blocking call.
type Caller struct {
	known bool
	on    *caller
}

func (c *Caller) find() {
	if !c.known {
		c.known, c.on = true, currentCaller()
	}
}

// MayBlock returns a rejection if the goroutine works for a scheduler that must not block.
// With the context of a callback, it is likely to work for some scheduler.
func (c *Caller) MayBlock(call string, inCallback bool) error {
	if inCallback || nonBlockingAtWork.Load() > 0 {
		c.find()
	}
	if c.on == nil || c.on.elastic != nil {
		return nil
	}
	return fmt.Errorf("%w: %s was called on scheduler %q, which must not block; use FlatMap or BoundedElastic", ErrRejected, call, c.on.name)
}

// Park calls wait. A task of an elastic pool lends its slot meanwhile, so what it waits for can
// run there. It then waits for a slot again, unless ctx has ended.
func (c *Caller) Park(ctx context.Context, wait func()) {
	if saturatedPools.Load() > 0 {
		c.find()
	}
	if c.on != nil && c.on.elastic != nil {
		c.on.elastic.lend()
		defer c.on.elastic.reclaim(ctx)
	}
	wait()
}

func (p *Pool) lend() {
	p.mu.Lock()
	p.recount()
	p.freeSlot()
	p.wakeAndUnlock()
}

func (p *Pool) reclaim(ctx context.Context) {
	p.mu.Lock()
	if p.queued() < 0 {
		p.running++
		p.noteSaturation()
		p.mu.Unlock()
		return
	}
	granted := make(chan struct{})
	p.returning = append(p.returning, granted)
	p.mu.Unlock()
	select {
	case <-granted:
	case <-ctx.Done():
		p.mu.Lock()
		defer p.mu.Unlock()
		if i := slices.Index(p.returning, granted); i >= 0 {
			p.returning = slices.Delete(p.returning, i, i+1)
			p.running++
		}
	}
}

// freeSlot passes a slot to the task that has waited longest to have its own back.
func (p *Pool) freeSlot() {
	if len(p.returning) == 0 || p.running > p.Workers {
		p.running--
		return
	}
	close(p.returning[0])
	p.returning = p.returning[1:]
}

func (p *Pool) noteSaturation() {
	if p.running >= p.Workers && !p.saturated && !p.NonBlocking {
		p.saturated = true
		saturatedPools.Add(1)
	}
}

// register and unregister are called when the first goroutine comes and the last goes.
func (p *Pool) register() {
	if p.Name != "" {
		p.id = newCallerID(&p.caller)
	}
}

func (p *Pool) unregister() {
	if p.Name != "" {
		p.id.release()
	}
	if p.saturated {
		p.saturated = false
		saturatedPools.Add(-1)
	}
}

// Await waits, as a blocking call does, until done is closed or ctx has ended.
func Await(ctx context.Context, done <-chan struct{}) {
	new(Caller).Park(ctx, func() {
		select {
		case <-done:
		case <-ctx.Done():
		}
	})
}
