// Package meta describes stages without running them, for Monos and Fluxes alike.
package meta

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/pool"
)

// Traits are facts about a stream that the stages below it go by.
type Traits uint16

// These allow short cuts, and may be left out.
const (
	// Single streams have at most one element, and end straight after it.
	Single Traits = 1 << iota
	// Inline streams signal only from within Request and Cancel.
	Inline
	// Detached streams run no callbacks within Request: they only schedule them.
	Detached
	// Constant streams have no callbacks at all.
	Constant
	// Tied streams come from a group or a window, and cannot end while it waits for elements.
	Tied
	// Direct streams come from a group or a window through stages with no queue and no timer.
	Direct
	// Streams are elements of this stream, and may outlive it.
	Streams
	// Patient streams let a consumer block: they signal only within Request, or on goroutines of
	// their own, and read no further ahead than if it had stopped asking. Inline ones are so too.
	Patient

	// The others make the stages below careful.

	// Pinned streams signal on their Scheduler, and so must the stages below.
	Pinned
	// Blocking streams have a source that may wait, in place, for the outside world.
	Blocking
	// Unpaced streams have a stage that requests everything, and drops what finds no demand.
	Unpaced
	// Volatile streams may have a source that cannot send its elements again.
	Volatile
	// Opaque streams run others that a callback makes, which may be Volatile.
	Opaque
	// Calls is for a stream that makes a user's call in place, when it is asked.
	Calls
	// Function is for a Mono that is one call of a user's function, and no further stage.
	Function
	// Guarded streams have a Guard, which tells them apart for observers.
	Guarded

	fromAnyUpstream = Blocking | Unpaced | Volatile | Opaque | Guarded
	// ThroughRelays are the traits that a stage with no queue and no timer keeps.
	ThroughRelays = Inline | Patient | Detached | Tied | Direct | Streams | Calls
)

// A Stage describes one step of a stream.
type Stage struct {
	Name        string
	Upstream    Node   // the stream that it is applied to; nil for a source
	Others      []Node // further streams known at assembly
	Scheduler   *pool.Target
	Concurrency int           // how many inner streams or calls run at once; 0 if it has none
	Buffer      int           // the most elements it holds, or Collects
	Traits      Traits        // in addition to those it inherits
	Keeps       Traits        // of its Upstream, beyond those that every stage of its kind keeps
	Overlaps    bool          // it may run its Upstream several times at once
	MayEnd      bool          // it may complete before its Upstream does
	Internal    bool          // it is only part of how another stage is built
	Guard       insight.Guard // of a Guard stage
	Hook        DiscardHook   // of a DoOnDiscard
	OnDiscard   func()        // of a group or a window: it is told when a stage discards it
	Mark        *Mark         // set if it only says something about its Upstream
}

// A DiscardHook sees the elements, of any stage's type, that will not be delivered.
type DiscardHook interface {
	// Offer reports whether the hook had a use for the type of element.
	Offer(element any, reason millrace.DiscardReason) (taken bool)
}

// Collects is the Buffer of a stage whose job is to hold everything.
const Collects = -1

// A Node is a stream of any element type.
type Node interface {
	// Describe fills s, which is zero. Returning so large a value would cost users' builds
	// a copy in each method and wrapper, for each element type.
	Describe(s *Stage)
	Facts() Facts
}

// StageOf returns the description of n.
func StageOf(n Node) *Stage {
	s := new(Stage)
	n.Describe(s)
	return s
}

// Facts are what is known of everything above a point in a chain.
type Facts struct {
	Scheduler *pool.Target // that of the nearest hop
	Traits    Traits
}

// Is reports whether f has all the given traits.
func (f Facts) Is(traits Traits) bool { return f.Traits&traits == traits }

// LetsConsumerBlock reports whether a consumer may wait within an element, in place of
// asking for one at a time.
func (f Facts) LetsConsumerBlock() bool { return f.Traits&(Inline|Patient) != 0 && !f.Is(Unpaced) }

// MayLose reports whether a failure may take elements with it that cannot be sent again.
func (f Facts) MayLose() bool { return f.Traits&(Volatile|Opaque) != 0 }

// Below returns the facts below a stage that lets the given traits through.
func (f Facts) Below(through Traits) Facts {
	if f.Is(Inline) {
		f.Traits |= Patient
	}
	return Facts{f.Scheduler, f.Traits & (through | fromAnyUpstream | Pinned)}
}

// With returns f for a stage that also runs other.
func (f Facts) With(other Facts) Facts {
	f.Traits |= other.Traits & fromAnyUpstream
	return f
}

// Derive returns the facts of a stage that lets the given traits through.
func (s *Stage) Derive(through Traits) Facts {
	var f Facts
	if s.Upstream != nil {
		f = s.Upstream.Facts().Below(through | s.Keeps)
	}
	for _, other := range s.Others {
		f = f.With(other.Facts())
	}
	if s.MayEnd && !f.Is(Direct) { // an element that is on its way could end it
		f.Traits &^= Tied
	}
	if s.Concurrency > 0 {
		f.Traits |= Opaque
	}
	f.Traits |= s.Traits
	return f
}

// SubscribedOn returns the facts below a SubscribeOn of target.
func (f Facts) SubscribedOn(target *pool.Target) Facts {
	f = f.Below(Single | Tied | Streams | Patient)
	if target.Anywhere {
		f.Traits &^= Blocking // it then waits on a goroutine that nobody else needs
	} else {
		f.Traits &^= Patient
	}
	if f.Scheduler == nil && !target.Anywhere {
		f.Scheduler = target
	}
	f.Traits |= Detached
	return f
}

// FunctionOn returns the facts below a PublishOn of a Function, which is called on target.
//
//go:noinline
func (f Facts) FunctionOn(target *pool.Target) Facts {
	f = f.SubscribedOn(target)
	if !target.Anywhere {
		f.Traits |= Pinned
	}
	return f
}

// HasOnlySource reports whether n is a chain that starts from source, and listens to no other stream.
func HasOnlySource(n, source Node) bool {
	for n != nil && n != source {
		stage := StageOf(n)
		if len(stage.Others) > 0 {
			return false
		}
		n = stage.Upstream
	}
	return n != nil
}
