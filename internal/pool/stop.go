package pool

import (
	"context"
	"fmt"
	"slices"
)

// Shutdown refuses new tasks and waits until the accepted ones have finished,
// or until ctx ends.
func (p *Pool) Shutdown(ctx context.Context) error {
	p.mu.Lock()
	p.stop(draining)
	if p.workers == 0 {
		p.mu.Unlock()
		return nil
	}
	if p.stopped == nil {
		p.stopped = make(chan struct{})
	}
	stopped := p.stopped
	p.mu.Unlock()

	select {
	case <-stopped:
		return nil
	case <-ctx.Done():
		stats := p.Stats()
		if stats.Running == 0 {
			return nil
		}
		return fmt.Errorf("millrace: scheduler %q still has %d running and %d queued: %w",
			p.Name, stats.Running, stats.Queued, context.Cause(ctx))
	}
}

// Close refuses new tasks and rejects those that wait for a slot.
func (p *Pool) Close() {
	p.mu.Lock()
	p.stop(closed)
	var dropped []Job
	for p.queued() > 0 {
		p.recount()
		dropped = append(dropped, p.list.popBack())
		p.rejected++
	}
	p.mu.Unlock()

	slices.Reverse(dropped)
	rejectAll(dropped, p.closedError())
}

func (p *Pool) stop(to phase) {
	p.phase = max(p.phase, to)
	for p.idle != nil {
		p.idle.dismiss()
	}
}
