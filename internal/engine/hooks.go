package engine

import (
	"context"
	"errors"
	"sync"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
)

// Settings are what a user chooses for a subscription through its context.
type Settings struct {
	OnDroppedError func(context.Context, error)
	Schedulers     map[*pool.Shared]*pool.Target // replacements for the shared ones
	watch          *watch
}

type settingsKey struct{}

// Configure returns ctx with a changed copy of its Settings. Maps are shared
// with the original, so change must clone one before it writes to it.
func Configure(ctx context.Context, change func(*Settings)) context.Context {
	settings := *settingsOf(ctx)
	change(&settings)
	return context.WithValue(ctx, settingsKey{}, &settings)
}

func settingsOf(ctx context.Context) *Settings {
	if settings, ok := ctx.Value(settingsKey{}).(*Settings); ok {
		return settings
	}
	return defaultHooks.settings
}

// hooks is the part of a Scope that seldom changes, so scopes share it.
type hooks struct {
	settings *Settings
	discard  func(element any) // one hook sees the elements of every stage above it
	seat     *Seat
	lease    *lease
	outer    *Scope // that of the nearest stage below that takes up streams, as FlatMap does
	blocked  *blockedPool
	watch    *watch
}

var defaultHooks = &hooks{settings: &Settings{OnDroppedError: fault.Log}}

func (h *hooks) with(change func(*hooks)) *hooks {
	changed := *h
	change(&changed)
	return &changed
}

func (h *hooks) withSettingsOf(ctx context.Context) *hooks {
	settings := settingsOf(ctx)
	if settings == h.settings {
		return h
	}
	return h.with(func(h *hooks) { h.settings = settings })
}

// A hookedScope is a Scope with a copy of its parent's hooks to change, in one allocation.
type hookedScope struct {
	scope Scope
	own   hooks
}

func (h *hookedScope) extend(parent *Scope, stoppable bool) *Scope {
	h.scope.extend(parent, stoppable)
	h.own, h.scope.hooks = *parent.hooks, &h.own
	return &h.scope
}

func (s *Scope) withHooks(change func(*hooks)) *Scope {
	child := new(hookedScope).extend(s, false)
	change(child.hooks)
	return child
}

// WithDiscardHook returns a Scope in which hook sees each discarded element,
// before the hooks of s do.
func (s *Scope) WithDiscardHook(hook func(element any)) *Scope {
	below := s.hooks.discard
	return s.withHooks(func(h *hooks) {
		h.discard = func(element any) {
			fault.Guard(func() { hook(element) }, s.Report)
			if below != nil {
				below(element)
			}
		}
	})
}

// WithSalvage returns a Scope in which a discarded element of type T goes to
// keep, and to no other hook. Several goroutines may call keep at once.
func (s *Scope) WithSalvage[T any](keep func(T)) *Scope {
	return s.withHooks(func(h *hooks) {
		h.discard = func(element any) {
			if wanted, ok := element.(T); ok {
				keep(wanted)
			} else {
				s.Discard(element)
			}
		}
	})
}

// Discards reports whether anybody listens to Discard.
func (s *Scope) Discards() bool { return s.hooks.discard != nil }

// Discard accounts for an element that a stage took in and cannot deliver.
//
//go:noinline
func (s *Scope) Discard[T any](element T) {
	if s.hooks.discard != nil {
		s.hooks.discard(element)
	}
}

// DiscardAll calls Discard for each of elements.
func (s *Scope) DiscardAll[T any](elements []T) {
	if s.Discards() {
		for _, element := range elements {
			s.hooks.discard(element)
		}
	}
}

// Report hands an error that has nowhere to go to the hook, unless it is only
// the echo of a cancellation. The hook gets a goroutine, so that Report returns even
// if the hook calls Goexit, as t.Fatal does: that would be one more error to report.
func (s *Scope) Report(err error) {
	if err != nil && !fault.IsOnly(err, context.Canceled) && !echoes(s, err) {
		s.report(err)
	}
}

func (s *Scope) report(err error) {
	var hook sync.WaitGroup
	hook.Go(func() {
		fault.Guard(
			func() { s.hooks.settings.OnDroppedError(s, err) },
			func(panicked error) { fault.Log(s, errors.Join(err, panicked)) })
	})
	hook.Wait()
}

// asCancelled returns ErrCancelled for an outcome that only echoes the end of s. So
// it makes no difference whether a stage above noticed before Cancel got there.
func (s *Scope) asCancelled(outcome error) error {
	if outcome != nil && echoes(s, outcome) {
		return ErrCancelled
	}
	return outcome
}

// echoes reports whether err says no more than that ctx has ended.
func echoes(ctx context.Context, err error) bool {
	return ctx.Err() != nil && fault.IsOnly(err, context.Canceled, ctx.Err(), context.Cause(ctx))
}
