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
	Active     int               `json:"active"` // subscriptions that are running
	Started    int64             `json:"started"`
	Failed     int64             `json:"failed"`
	Rate       float64           `json:"rate"`       // elements a second that reach the subscribers
	History    []float64         `json:"history"`    // of Rate
	Silent     float64           `json:"silent"`     // seconds for which it has run without delivering
	Bottleneck *Bottleneck       `json:"bottleneck"` // nil if it is idle
	Stages     []Stage           `json:"stages"`     // sources first, the subscriber last
	Truncated  bool              `json:"truncated"`  // it has more than 200 stages
	Warnings   []string          `json:"warnings"`   // likely mistakes in how it was assembled
}

// A Bottleneck is the stage that a pipeline was most often waiting for, in the
// last two seconds.
type Bottleneck struct {
	Stage  int     `json:"stage"` // its ID
	Title  string  `json:"title"`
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
	Failed    int64   `json:"failed"`
	Rate      float64 `json:"rate"`
	Demand    int64   `json:"demand"` // requested of it and not sent; -1 is unbounded

	Queue       int64 `json:"queue"`  // -1 if it cannot be told from outside the stage
	Buffer      int   `json:"buffer"` // the bound on Queue; -1 is none
	InFlight    int64 `json:"inFlight"`
	Concurrency int   `json:"concurrency"` // this and Buffer are for each subscription
}

// A Limiter is a scheduler or a guard.
type Limiter struct {
	Name     string `json:"name"`
	Kind     string `json:"kind"`     // "scheduler", or the Kind of a guard's Stats
	State    string `json:"state"`    // of a breaker
	Capacity int    `json:"capacity"` // its workers or permits; 0 if it has no cap
	Usage
	History []Usage `json:"history"`
}

// Usage is the load on a Limiter.
type Usage struct {
	Running  int   `json:"running"`
	Waiting  int   `json:"waiting"`
	Rejected int64 `json:"rejected"` // ever
}
