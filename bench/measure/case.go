// Package measure runs the contenders of a benchmark side by side, checks what
// they computed, and judges the figures against targets.
package measure

// A Metric is a quantity that a run yields, named by its unit. Lower is better.
type Metric string

// The metrics that are taken of every run.
const (
	Time   Metric = "ns/element"
	Allocs Metric = "allocs/element"
)

// A Case is one piece of work and the ways of doing it.
type Case struct {
	Row      int
	Title    string
	Elements int
	// Checksum gives what a correct run over n elements returns.
	Checksum func(n int) int
	// Metrics are the ones to show, Time and Allocs if nil. Ratios are of the first.
	Metrics []Metric
	// Contenders opens with the subject, which ratios and targets are about.
	Contenders []Contender
	Targets    []Target
}

// A Contender is one way of doing the work of a [Case].
type Contender struct {
	Name     string
	Peer     bool // does not use Millrace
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

// Peer is another library, or code written by hand.
func Peer(name string, run Func) Contender { return Contender{Name: name, Peer: true, Run: run} }

// A Trial tells a contender how much to do, and takes the figures that only the
// contender can measure.
type Trial struct {
	N       int
	figures map[Metric]float64
}

// Report records a figure of this run.
func (t *Trial) Report(metric Metric, value float64) { t.figures[metric] = value }
