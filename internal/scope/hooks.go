package scope

import (
	"context"
	"errors"
	"sync"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
)

// Settings are what a user chooses for a subscription through its context.
type Settings struct {
	OnDroppedError func(context.Context, error)
	Schedulers     map[*pool.Shared]*pool.Target // replacements for the shared ones
	Observers      *insight.Observers            // nil if nobody watches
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
	discard  meta.DiscardHook // one hook sees the elements of every stage above it
	losses   *Losses
	demand   *Demand
	demandOn *pool.Target // see WithDemandOn
	notes    *note
}

var defaultHooks = &hooks{settings: &Settings{OnDroppedError: fault.Log}}

func (h *hooks) withSettingsOf(ctx context.Context) *hooks {
	settings := settingsOf(ctx)
	if settings == h.settings {
		return h
	}
	changed := *h
	changed.settings = settings
	return &changed
}

// withOwnHooks is a Scope with a copy of its parent's hooks to change.
type withOwnHooks struct {
	Scope
	own hooks
}

func (w *withOwnHooks) extend(parent *Scope, kind Kind) *Scope {
	w.Extend(parent, kind)
	w.own, w.hooks = *parent.hooks, &w.own
	return &w.Scope
}

func (s *Scope) withHooks(kind Kind) *Scope { return new(withOwnHooks).extend(s, kind) }

// Observers returns who watches the stages of s, or nil.
func (s *Scope) Observers() *insight.Observers { return s.hooks.settings.Observers }

// Observed reports whether somebody watches the stages of s.
func (s *Scope) Observed() bool { return s.hooks.settings.Observers != nil }

// A note is a value that a stage leaves for the stages above it. Unlike a value of
// the context, it does not reach a subscription that a callback makes.
type note struct {
	value any
	next  *note
}

// withNote is a Scope with one more note than its parent.
type withNote struct {
	scope withOwnHooks
	note  note
}

func (w *withNote) extend(parent *Scope, kind Kind, value any) *Scope {
	s := w.scope.extend(parent, kind)
	w.note, s.hooks.notes = note{value, parent.hooks.notes}, &w.note
	return s
}

// WithNote returns a child in which [Scope.Note] finds value.
func (s *Scope) WithNote[T any](kind Kind, value *T) *Scope {
	return new(withNote).extend(s, kind, value)
}

// Note returns the nearest note of its type, or nil.
func (s *Scope) Note[T any]() *T {
	for n := s.hooks.notes; n != nil; n = n.next {
		if value, ok := n.value.(*T); ok {
			return value
		}
	}
	return nil
}

// Report hands an error that has nowhere to go to the hook, unless it is only
// the echo of a cancellation. The hook gets a goroutine, so that Report returns even
// if the hook calls Goexit, as t.Fatal does: that would be one more error to report.
func (s *Scope) Report(err error) {
	if err == nil || s.isNoNews(err) {
		return
	}
	if IsFailedRelease(err) && s.Timeouts() == 0 {
		s.waits.run.extras().failedRelease.CompareAndSwap(nil, new(err))
	}
	var hook sync.WaitGroup
	hook.Go(func() {
		fault.Guard(
			func() { s.hooks.settings.OnDroppedError(s, err) },
			func(panicked error) { fault.Log(s, errors.Join(err, panicked)) })
	})
	hook.Wait()
}

func (s *Scope) isNoNews(err error) bool {
	if IsFailedRelease(err) {
		return false
	}
	return fault.Each(err, func(each error) bool {
		return errors.Is(each, context.Canceled) || s.Echoes(each) || s.Ended() && isCancellation(each)
	})
}
