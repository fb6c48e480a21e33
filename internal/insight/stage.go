// Package insight describes pipelines: their stages, the load on each while
// they run, where they wait, and what looks like a mistake. It never sees an
// element.
package insight

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/millrace-go/millrace/internal/pool"
)

// The operators that are told apart by name.
const (
	subscribeOn = "SubscribeOn"
	errorSource = "Error"
)

// A Role is what a stage is to the one that it feeds.
type Role uint8

// The roles of a stage.
const (
	Upstream Role = iota // the stream that the operator was applied to
	Other                // a further stream, known at assembly
	Inner                // a stream that was made while running
)

// A Guard is a resilience.Guard, which this package cannot import.
type Guard interface{ String() string }

// Facts are what is known of a stage without running it.
type Facts struct {
	Operator     string
	Label        string   // from Name or Checkpoint
	Guard        Guard    // whose permits it takes, or nil
	GuardsAbove  []string // if it ends a chain: inner streams with other guards are other stages
	Role         Role
	Position     int          // among the Others
	RunsOn       *pool.Target // nil if the chain promises no scheduler
	Hop          bool         // it is what moves work to RunsOn
	Inline       bool         // it works only on the goroutine that asks
	CallsInPlace bool         // it makes a user's call on the goroutine that asks
	Splits       bool         // it sends groups or windows, and holds their elements for their readers
	FromGroup    bool         // its elements come from a group or a window
	Concurrency  int
	Buffer       int // negative if it collects without a bound
}

// Load is the state of a stage, summed over its subscriptions.
type Load struct {
	Started, Failed int64 // subscriptions, ever
	Raised          int64 // errors that arose here and not above, ever
	Emitted         int64 // elements, ever

	Active         int   // subscriptions that have started and not ended
	Wanted         int   // of those, the ones that owe an element
	Delivering     int   // and the ones whose downstream is busy with an element
	Demand         int64 // requested and not sent, or millrace.Unbounded
	Held           int64 // elements that came in and have not left
	HeldUnknown    bool  // its elements do not leave as they came, so Held means nothing
	Calls          int64 // calls of a MapAsync that have not returned
	AwaitingPermit int   // subscriptions that its guard keeps waiting

	Waiting, Running Times  // of its calls or inner streams that have ended, ever
	Suspicion        string // why it may be stalled for good
	Lag              int64  // messages that are read and not committed, if IsFlow
	IsFlow           bool
}

// A Stage is one step of a pipeline, with the steps that feed it.
type Stage struct {
	ID int // unique and stable within its pipeline
	Facts
	Load
	Inputs []*Stage
}

// A Tag is an attribute of a pipeline.
type Tag struct{ Key, Value string }

// Identity tells one pipeline from another. Its Tags are sorted by key.
type Identity struct {
	Name string
	Tags []Tag
}

// Key returns a string that is equal only for equal identities.
func (id Identity) Key() string {
	key := strconv.AppendQuote(make([]byte, 0, 128), id.Name)
	for _, tag := range id.Tags {
		key = strconv.AppendQuote(strconv.AppendQuote(key, tag.Key), tag.Value)
	}
	return string(key)
}

// Title returns the operator, with its label if it has one.
func (f Facts) Title() string {
	if f.Label == "" {
		return f.Operator
	}
	return fmt.Sprintf("%s %q", f.Operator, f.Label)
}

// GuardName returns the name of Guard, or "".
func (f Facts) GuardName() string {
	if f.Guard == nil {
		return ""
	}
	return f.Guard.String()
}

// IsError reports whether the stage is a source that only fails.
func (f Facts) IsError() bool { return f.Operator == errorSource }

// Scheduler returns the name of RunsOn, or "".
func (f Facts) Scheduler() string {
	if f.RunsOn == nil {
		return ""
	}
	return f.RunsOn.Name
}

// SchedulerStats returns the state of RunsOn, if it keeps any.
func (f Facts) SchedulerStats() (pool.Stats, bool) {
	if f.RunsOn == nil {
		return pool.Stats{}, false
	}
	if limiter := f.RunsOn.Limiter(); limiter != nil {
		return limiter.Stats(), true
	}
	return pool.Stats{Name: f.RunsOn.Name}, false
}

// flattens reports whether the stage makes a stream of each element.
func (f Facts) flattens() bool {
	for _, family := range []string{"FlatMap", "ConcatMap", "SwitchMap", "Expand"} {
		if strings.HasPrefix(f.Operator, family) {
			return true
		}
	}
	return false
}

// All returns the stages that feed s, sources first, and then s.
func (s *Stage) All() iter.Seq[*Stage] {
	return func(yield func(*Stage) bool) { s.walk(yield) }
}

func (s *Stage) walk(yield func(*Stage) bool) bool {
	for _, input := range s.Inputs {
		if !input.walk(yield) {
			return false
		}
	}
	return yield(s)
}

func (s *Stage) inputs(role Role) (found []*Stage) {
	for _, input := range s.Inputs {
		if input.Role == role {
			found = append(found, input)
		}
	}
	return found
}

// Queue returns Held, or -1 if that is not known. A SwitchMap drops what it holds unseen.
func (s *Stage) Queue() int64 {
	if s.HeldUnknown || strings.HasPrefix(s.Operator, "SwitchMap") {
		return -1
	}
	return s.Held
}

// Owed returns Demand, or -1 if that is unbounded.
func (s *Stage) Owed() int64 {
	if s.Demand == unbounded {
		return -1
	}
	return s.Demand
}

// isFunc reports whether s is in a user's function when it has demand and no inputs.
func (s *Stage) isFunc() bool {
	switch s.Operator {
	case "FromFunc", "Go", "FromRunnable", "Release", "Using", "Defer":
		return true
	}
	return false
}

// InFlight returns how many calls or inner streams s is running, or how many permits it holds.
func (s *Stage) InFlight() int64 {
	if len(s.Inputs) == 0 && s.isFunc() {
		return int64(s.Wanted)
	}
	running := s.Calls
	for _, input := range s.Inputs {
		if s.Guard != nil || s.Concurrency > 0 && input.Role != Upstream {
			running += int64(input.Active)
		}
	}
	return running
}

// plus adds two counts, and saturates at the largest.
func plus(a, b int64) int64 {
	if sum := a + b; sum >= 0 {
		return sum
	}
	return unbounded
}

// signalsOn returns where the stage below s gets its elements. Of several
// SubscribeOn, that is the one nearest the source.
func (s *Stage) signalsOn() *pool.Target {
	if above := s.inputs(Upstream); s.Operator == subscribeOn && len(above) > 0 {
		return above[0].signalsOn()
	}
	return s.RunsOn
}
