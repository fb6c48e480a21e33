package scope

import (
	"errors"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
)

// DiscardFunc is a function as a meta.DiscardHook.
type DiscardFunc func(element any, reason millrace.DiscardReason) (taken bool)

// Offer calls f.
func (f DiscardFunc) Offer(element any, reason millrace.DiscardReason) bool {
	return f(element, reason)
}

// offer passes an element to the hooks of s, if there are any.
func (s *Scope) offer(element any, reason millrace.DiscardReason) (taken bool) {
	return s.hooks.discard != nil && s.hooks.discard.Offer(element, reason)
}

// A Hooked is the part of a subscription above a user's discard hook.
type Hooked struct {
	above withOwnHooks
	below *Scope
	hook  meta.DiscardHook
}

// Open returns a Scope in which hook sees each discarded element, before the hooks of s do.
func (h *Hooked) Open(s *Scope, hook meta.DiscardHook) *Scope {
	above := h.above.extend(s, Plain)
	h.below, h.hook, above.hooks.discard = s, hook, h
	return above
}

// Offer implements meta.DiscardHook.
func (h *Hooked) Offer(element any, reason millrace.DiscardReason) bool {
	taken := true // if it panics
	fault.Guard(func() { taken = h.hook.Offer(element, reason) }, h.below.Report)
	return h.below.offer(element, reason) || taken
}

// WithDiscardHook is [Hooked.Open] for a stage that embeds none.
func (s *Scope) WithDiscardHook(hook meta.DiscardHook) *Scope { return new(Hooked).Open(s, hook) }

// WithSalvage returns a Scope in which a discarded element of type T goes to
// keep, and to no other hook. Several goroutines may call keep at once.
func (s *Scope) WithSalvage[T any](keep func(T)) *Scope {
	child := s.withHooks(Plain)
	child.hooks.discard = DiscardFunc(func(element any, reason millrace.DiscardReason) bool {
		wanted, ok := element.(T)
		if ok {
			keep(wanted)
		}
		return ok || s.offer(element, reason)
	})
	return child
}

// Discards reports whether anybody listens to Discard.
func (s *Scope) Discards() bool { return s.hooks.discard != nil || s.hooks.losses != nil }

// DiscardAs accounts for an element that a stage took in and will not deliver.
//
//go:noinline
func (s *Scope) DiscardAs[T any](element T, reason millrace.DiscardReason) {
	taken := s.hooks.discard != nil && s.hooks.discard.Offer(element, reason) // not offer, which would box every element
	if !taken && reason == millrace.DiscardCancelled {
		s.hooks.losses.add(1)
	}
}

// DiscardUncounted is Discard for a group or a window, which is no loss in itself.
func (s *Scope) DiscardUncounted(element any) {
	s.offer(element, millrace.DiscardCancelled)
}

// Discard accounts for an element that was on its way when its stream stopped.
func (s *Scope) Discard[T any](element T) { s.DiscardAs(element, millrace.DiscardCancelled) }

// Drop accounts for an element that the operator is meant to leave out.
func (s *Scope) Drop[T any](element T) { s.DiscardAs(element, millrace.DiscardFiltered) }

// DiscardAll calls Discard for each of elements.
func (s *Scope) DiscardAll[T any](elements []T) {
	if s.Discards() {
		for _, element := range elements {
			s.Discard(element)
		}
	}
}

// Judge takes the error or the panic of a callback. It returns why its element is discarded,
// and the error that the stream must fail with, which is nil for ErrSkip.
func (s *Scope) Judge(err error) (reason millrace.DiscardReason, failure error) {
	switch _, panicked := err.(*millrace.PanicError); { //nolint:errorlint // only this callback's own panic
	case panicked && !s.Echoes(err):
		return millrace.DiscardFailed, err
	case panicked:
		return millrace.DiscardCancelled, err
	case errors.Is(err, millrace.ErrSkip):
		return millrace.DiscardSkipped, nil
	case s.Err() != nil:
		return millrace.DiscardCancelled, err
	}
	return millrace.DiscardFailed, err
}
