package insight

import "fmt"

// A Reason says why a stage is not sending.
type Reason string

// The reasons, as JSON and metrics spell them.
const (
	Idle             Reason = "idle"
	NoDemand         Reason = "no demand"
	WaitingUpstream  Reason = "waiting on upstream"
	Queued           Reason = "queued on a scheduler"
	WaitingForPermit Reason = "waiting for a permit"
	Working          Reason = "working"
)

// A Finding is what one stage is waiting for, at one moment. Where its
// subscriptions differ, it speaks for most of them.
type Finding struct {
	Stage  *Stage
	Reason Reason
	Detail string
	cause  *Finding // the bottleneck above, if it is not here
}

// Bottleneck follows unmet demand up from a consumer, to the stage that is
// waiting for no other.
func Bottleneck(consumer *Stage) Finding {
	finding := Examine(consumer)
	if finding.cause != nil {
		return *finding.cause
	}
	return finding
}

// Examine says what s is waiting for.
func Examine(s *Stage) Finding {
	found := func(reason Reason, format string, args ...any) Finding {
		return Finding{Stage: s, Reason: reason, Detail: fmt.Sprintf(format, args...)}
	}
	above := sum(s.Inputs)
	switch {
	case s.Active == 0:
		return found(Idle, "No subscription is running.")
	case s.Operator == Subscriber && above.Wanted*2 > above.Active:
		return s.waitOn(Bottleneck(mostWanted(s.Inputs)))
	case s.Operator == Subscriber && above.Delivering > 0:
		return found(NoDemand, "The subscriber is still busy with an element, so the stages above it must wait.")
	case s.Operator == Subscriber:
		return found(NoDemand, "The subscriber has not requested more, so the stages above it must wait.")
	case s.Wanted == 0:
		return found(NoDemand, "The stage below is not ready for more.")
	case s.AwaitingPermit > 0:
		return found(WaitingForPermit, "Guard %q has none free: %d waiting here, %d in progress.", s.GuardName(), s.AwaitingPermit, above.Active)
	case s.isQueued(above):
		if stats, known := s.SchedulerStats(); known {
			return found(Queued, "Scheduler %q is full: %d of %d running, %d queued.",
				stats.Name, stats.Running, stats.MaxWorkers, stats.Queued)
		}
		return found(Queued, "Scheduler %q has not started its task.", s.Scheduler())
	case len(s.Inputs) == 0 && !s.isFunc():
		return found(WaitingUpstream, "There is demand, and the source has nothing to send.")
	case above.Wanted*2 >= s.Wanted:
		return s.waitOn(s.behindGroups(s.causeAbove()))
	case s.work(above) != "":
		return found(Working, "%s", s.work(above))
	case s.Splits:
		return found(Working, "It is full of elements that wait for the readers of its groups or windows.")
	}
	return found(Working, "It has demand and asks for no input: it is in a callback, or waits for a timer.")
}

func (s *Stage) waitOn(cause Finding) Finding {
	return Finding{Stage: s, Reason: WaitingUpstream, Detail: "It waits for " + cause.Stage.Title() + ".", cause: &cause}
}

// isQueued reports whether a hop has work that its scheduler has not started:
// a request that has not come out above it, or elements that have not below.
func (s *Stage) isQueued(above Load) bool {
	if !s.Hop || s.Held == 0 && (s.Buffer != 0 || s.Wanted <= above.Wanted) {
		return false
	}
	stats, known := s.SchedulerStats()
	return !known || stats.Queued > 0
}

// causeAbove returns the bottleneck of the input that s is waiting for.
func (s *Stage) causeAbove() Finding {
	upstream, inner := mostWanted(s.inputs(Upstream)), mostWanted(s.inputs(Inner))
	if upstream == nil || inner == nil {
		return Bottleneck(mostWanted(s.Inputs))
	}
	// It has room for another element, so its inner streams are in the way only
	// if they are held up themselves, or if most subscriptions have no room.
	cause := Bottleneck(inner)
	if cause.Reason == Queued || cause.Reason == WaitingForPermit || upstream.Wanted*2 < s.Wanted {
		return cause
	}
	return Bottleneck(upstream)
}

// behindGroups looks past a cause that is only a group of s with no element, or the stage that
// makes the groups. That waits for its source or, if it is full, for the reader of another group.
func (s *Stage) behindGroups(cause Finding) Finding {
	splitter := s
	for !splitter.Splits && len(splitter.inputs(Upstream)) > 0 {
		splitter = splitter.inputs(Upstream)[0]
	}
	isGroup := cause.Stage.FromGroup && len(cause.Stage.Inputs) == 0
	if !splitter.Splits || splitter == s || cause.Stage != splitter && !isGroup {
		return cause
	}
	if source := mostWanted(splitter.inputs(Upstream)); source != nil {
		return Bottleneck(source)
	}
	for _, reader := range s.inputs(Inner) {
		for stage := range reader.All() {
			if work := stage.work(sum(stage.Inputs)); work != "" {
				return Finding{Stage: stage, Reason: Working, Detail: work}
			}
		}
	}
	return cause
}

// work describes the user's code that s is running, or returns "".
func (s *Stage) work(above Load) string {
	switch {
	case len(s.Inputs) == 0 && s.isFunc() && s.Wanted > 0:
		return fmt.Sprintf("Calls that have not returned: %d.", s.Wanted)
	case s.Calls > 0:
		return fmt.Sprintf("Calls that have not returned: %d, with a concurrency of %d.", s.Calls, s.Concurrency)
	case above.Delivering > s.Delivering:
		return "Its callback is busy with an element."
	}
	return ""
}

func mostWanted(stages []*Stage) (most *Stage) {
	for _, s := range stages {
		if s.Wanted > 0 && (most == nil || s.Wanted > most.Wanted) {
			most = s
		}
	}
	return most
}

func sum(stages []*Stage) (total Load) {
	for _, s := range stages {
		total.Active += s.Active
		total.Wanted += s.Wanted
		total.Delivering += s.Delivering
	}
	return total
}
