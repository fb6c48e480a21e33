// Package suites measures Millrace on inputs that the table of targets leaves
// out, to find what is still slow.
package suites

import "github.com/millrace-go/millrace/bench/measure"

const (
	concurrency  = 16
	mostElements = 1_000_000
)

// numbered gives each case its position as its row.
func numbered(cases ...measure.Case) []measure.Case {
	for i := range cases {
		cases[i].Row = i + 1
	}
	return cases
}
