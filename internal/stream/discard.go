package stream

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// DiscardOf is Discard for an element of a stream with the given traits. A group or a window is told, so
// that its source need not wait to find out that nobody has it. Its elements count as lost, and not itself.
func DiscardOf[T any](sc *scope.Scope, from meta.Traits, element T) {
	if from&meta.Streams != 0 {
		if tell := onDiscard(element); tell != nil {
			defer tell()
			sc.DiscardUncounted(element)
			return
		}
	}
	sc.Discard(element)
}

func onDiscard(element any) func() {
	plan := ownPlan(element)
	if plan == nil || fault.IsNilPointer(plan) {
		return nil
	}
	return meta.StageOf(plan).OnDiscard
}

// DiscardAtEnd hands the DoOnDiscards at the end of plan an element that its consumer could not pass on.
func DiscardAtEnd[T any](plan *Plan[T], element T, reason millrace.DiscardReason) {
	for stage := meta.StageOf(plan); stage.Hook != nil || stage.Mark != nil; stage = meta.StageOf(stage.Upstream) {
		if stage.Hook != nil {
			stage.Hook.Offer(element, reason)
		}
	}
}
