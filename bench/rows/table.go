// Package rows holds the table of speed targets: Millrace beside its peers,
// each through its public API.
package rows

import "github.com/millrace-go/millrace/bench/measure"

// Table returns the rows in order.
func Table() []measure.Case {
	return []measure.Case{
		mapFilterSum(), hop(),
		flatMapOnScheduler(), mapAsyncUnordered(), mapAsyncOrdered(),
		flatMapOfJust(), flatMapOfRange(),
		oneValue(), oneValueWithHop(),
		submit(), merge(), multicast(), batches(),
		idleSubscriptions(), slowTasks(), compile(),
	}
}

const concurrency = 16

// twiceTheBestLibrary is the target of rows 1 to 13. [measure.Contender] says which peers count.
var twiceTheBestLibrary = []measure.Target{measure.OverBestLibrary(2)}

func triple(i int) int    { return 3 * i }
func increment(i int) int { return i + 1 }
func isEven(i int) bool   { return i%2 == 0 }
func add(sum, i int) int  { return sum + i }
