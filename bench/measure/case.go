// Package measure runs the contenders of a benchmark side by side, checks what
// they computed, and judges the figures against targets.
package measure

import "context"

// A Metric is a quantity that a run yields, named by its unit. Lower is better.
type Metric string

// The metrics that are taken of every run.
const (
	Time   Metric = "ns/element"
	CPU    Metric = "ns of CPU/element" // of the whole process
	Allocs Metric = "allocs/element"
)

// A Case is one piece of work and the ways of doing it.
type Case struct {
	Row      int
	Title    string
	Elements int
	// Setup, if not nil, makes what runs over n elements need, such as a file or a server.
	Setup func(n int) (cleanup func() error, err error)
	// Checksum gives what a correct run over n elements returns.
	Checksum func(n int) int
	// Metrics are the ones to show, Time and Allocs if nil. Ratios are of the first.
	Metrics []Metric
	// Contenders opens with the subject, which ratios and targets are about.
	Contenders []Contender
	Targets    []Target
}

// A Contender is one way of doing the work of a [Case].
//
// One rule holds for all peers: a peer counts if it does the same job. That is, it
// makes the same calls under the same limit, stops when its context is cancelled,
// and arrives at the same checksum. How it hands over its results is its own
// affair: as a stream, in a slice at the end, or added up by its workers.
type Contender struct {
	Name     string
	Peer     bool // does not use Millrace
	Library  bool // is a peer that uses another library
	Elements int  // the case's if 0
	Procs    int  // GOMAXPROCS, left alone if 0
	Run      Func
}

// A Func does the work once.
type Func func(t *Trial) (checksum int, err error)

// Millrace is the subject of a comparison with peers.
func Millrace(run Func) Contender { return Variant("Millrace", run) }

// Variant is one of several contenders that use Millrace.
func Variant(name string, run Func) Contender { return Contender{Name: name, Run: run} }

// Library is a peer that uses another library.
func Library(name string, run Func) Contender {
	return Contender{Name: name, Peer: true, Library: true, Run: run}
}

// Peer is code written by hand.
func Peer(name string, run Func) Contender { return Contender{Name: name, Peer: true, Run: run} }

// A Trial tells a contender how much to do, and takes the figures that only the
// contender can measure.
type Trial struct {
	N       int
	Ctx     context.Context // can be cancelled, as in a real program
	figures map[Metric]float64
}

// Report records a figure of this run.
func (t *Trial) Report(metric Metric, value float64) { t.figures[metric] = value }
