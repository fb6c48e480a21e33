package inspect

import (
	"time"

	"github.com/millrace-go/millrace/internal/insight"
)

// A Report is all that the page shows, and the form of its JSON. Each History
// has one entry a second, oldest first.
type Report struct {
	Time       time.Time  `json:"time"`
	Pipelines  []Pipeline `json:"pipelines"`
	Schedulers []Limiter  `json:"schedulers"`
	Guards     []Limiter  `json:"guards"`
	Unlisted   int64      `json:"unlisted"` // subscriptions, ever, that found 100 other pipelines running
}

// A Pipeline sums up the subscriptions with one name and one set of tags.
type Pipeline struct {
	Name       string            `json:"name"`
	Tags       map[string]string `json:"tags"`
	Health     Health            `json:"health"`
	Active     int               `json:"active"` // subscriptions that are running
	Started    int64             `json:"started"`
	Failed     int64             `json:"failed"`
	Rate       float64           `json:"rate"`       // elements a second that reach the subscribers
	History    []float64         `json:"history"`    // of Rate
	FailRate   float64           `json:"failRate"`   // subscriptions a second that fail
	Silent     float64           `json:"silent"`     // seconds for which neither it nor its bottleneck has sent anything
	Bottleneck *Bottleneck       `json:"bottleneck"` // nil if no recent sample found it running
	Errors     []Origin          `json:"errors"`     // where errors arose in the last ten seconds, the worst first
	Suspicion  *Suspicion        `json:"suspicion"`  // nil unless its groups may be stalled for good
	Calls      []Calls           `json:"calls"`      // of each concurrent stage that ended any in the last ten seconds
	Lag        *int64            `json:"lag"`        // messages read and not committed; nil unless it is a running delivery.Flow
	Guards     []string          `json:"guards"`     // the names of those that its stages go through
	Stages     []Stage           `json:"stages"`     // sources first, the subscriber last
	Truncated  bool              `json:"truncated"`  // it has more than 200 stages
	Warnings   []string          `json:"warnings"`   // likely mistakes in how it was assembled
}

// Health is the verdict on a Pipeline.
type Health string

// The verdicts. The first that applies is given.
const (
	// Stalled means that it has been silent for five seconds, and not for want of input,
	// or that it has a Suspicion.
	Stalled Health = "stalled"
	// CircuitOpen means that a breaker which it uses is open, or has refused it a call
	// in the last ten seconds and has not closed.
	CircuitOpen Health = "circuit open"
	// Failing means that in the last ten seconds a tenth or more of its subscriptions
	// failed, or of the results of one stage were errors, even if they were handled.
	Failing Health = "failing"
	// HeldBack means that in most recent samples it waited for a permit, a scheduler or its subscriber.
	HeldBack Health = "held back"
	// Quiet means that its source has sent nothing for five seconds.
	Quiet Health = "quiet"
	// Flowing means that it has run in the last ten seconds.
	Flowing Health = "flowing"
	// Resting means that it has not.
	Resting Health = "idle"
)

// An Origin is a stage where errors arose in the last ten seconds.
type Origin struct {
	Stage  int     `json:"stage"` // its ID
	Title  string  `json:"title"`
	Errors int64   `json:"errors"`
	Share  float64 `json:"share"` // of its results, from 0 to 1
	Rate   float64 `json:"rate"`  // errors a second, in the last two
}

// A Suspicion is a GroupBy or a Window whose buffer is full of elements that nobody reads.
type Suspicion struct {
	Stage  int    `json:"stage"` // its ID
	Title  string `json:"title"`
	Detail string `json:"detail"`
}

// Calls are the times that the calls or inner streams of one stage took. They come from a
// sample if the stage makes more than 50,000 a second, and are right to within about 1%.
type Calls struct {
	Stage   int       `json:"stage"`   // its ID
	Waiting Quantiles `json:"waiting"` // for a permit or a scheduler's slot
	Running Quantiles `json:"running"` // the rest of each call
}

// Quantiles are in seconds.
type Quantiles struct {
	Median float64 `json:"median"`
	P99    float64 `json:"p99"`
}

// A Bottleneck is the stage that a pipeline was most often waiting for, in the
// last two seconds.
type Bottleneck struct {
	Stage  int     `json:"stage"` // its ID
	Title  string  `json:"title"` // no other stage of the pipeline has the same
	Reason Reason  `json:"reason"`
	Detail string  `json:"detail"`
	Share  float64 `json:"share"` // of the samples in which it was running, from 0 to 1
}

// A Reason says why a stage is not sending.
type Reason = insight.Reason

// The reasons.
const (
	// Idle means that no subscription is running there.
	Idle = insight.Idle
	// NoDemand means that what is below is busy or has asked for nothing. As a
	// bottleneck, it is the subscriber.
	NoDemand = insight.NoDemand
	// WaitingUpstream means that there is demand and no input. As a bottleneck, it is a source.
	WaitingUpstream = insight.WaitingUpstream
	// Queued means that the stage's task waits for a slot of a full scheduler.
	Queued = insight.Queued
	// WaitingForPermit means that a Guard has not let the stream start.
	WaitingForPermit = insight.WaitingForPermit
	// Working means that the stage's own callback, call or timer takes the time.
	Working = insight.Working
)

// A Stage is one step of a Pipeline. Its gauges are from the latest sample that
// agrees with the Bottleneck.
type Stage struct {
	ID        int     `json:"id"`
	Feeds     int     `json:"feeds"`  // the ID of the stage below; -1 for the subscriber, whose ID is 0
	Branch    bool    `json:"branch"` // it ends an inner or further stream of that stage
	Operator  string  `json:"operator"`
	Label     string  `json:"label"`
	Scheduler string  `json:"scheduler"` // empty if the chain promises none
	State     Reason  `json:"state"`
	Active    int     `json:"active"`
	Emitted   int64   `json:"emitted"`
	Failed    int64   `json:"failed"` // streams that ended here with an error, wherever it arose
	Raised    int64   `json:"raised"` // errors that arose here
	Rate      float64 `json:"rate"`
	ErrorRate float64 `json:"errorRate"` // of Raised, a second
	Demand    int64   `json:"demand"`    // requested of it and not sent; -1 is unbounded

	Queue       int64 `json:"queue"`  // -1 if it cannot be told from outside the stage
	Buffer      int   `json:"buffer"` // the bound on Queue; -1 is none
	InFlight    int64 `json:"inFlight"`
	Concurrency int   `json:"concurrency"` // this and Buffer are for each subscription
	MakesCalls  bool  `json:"makesCalls"`  // it has timed a call or an inner stream
}

// A Limiter is a scheduler or a guard.
type Limiter struct {
	Name     string `json:"name"`
	Kind     string `json:"kind"`     // "scheduler", or the Kind of a guard's Stats
	State    string `json:"state"`    // of a breaker
	Capacity int    `json:"capacity"` // its workers or permits; 0 if it has no cap
	// Trouble is "open" or "half-open" for a breaker, "rejecting" after a refusal in the
	// last ten seconds, "full" while callers keep waiting, or else empty.
	Trouble string `json:"trouble"`
	// Closed is when a breaker closed again, if that was in the last two minutes.
	Closed time.Time `json:"closed,omitzero"`
	Usage
	History []Usage `json:"history"`
}

// Usage is the load on a Limiter.
type Usage struct {
	Running  int   `json:"running"`
	Waiting  int   `json:"waiting"`
	Rejected int64 `json:"rejected"` // ever
}
