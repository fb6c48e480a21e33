package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/rows"
	"github.com/millrace-go/millrace/bench/suites"
)

var catalog = map[string]func() []measure.Case{
	"table":   rows.Table,
	"shapes":  suites.Shapes,
	"calls":   suites.Calls,
	"connect": suites.Connectors,
	"cpu":     suites.CPU,
	"growth":  suites.Growth,
	"latency": suites.Latency,
	"idle":    suites.Idle,
}

func suiteNames() string { return strings.Join(slices.Sorted(maps.Keys(catalog)), ", ") }

// pick returns the rows of a suite that a list such as "1,3" names, or all for "".
func pick(suite, rowList string) ([]measure.Case, error) {
	build, found := catalog[suite]
	if !found {
		return nil, fmt.Errorf("no suite %q; there are %s", suite, suiteNames())
	}
	all := build()
	if rowList == "" {
		return all, nil
	}
	var picked []measure.Case
	for row := range strings.SplitSeq(rowList, ",") {
		i := slices.IndexFunc(all, func(c measure.Case) bool { return strconv.Itoa(c.Row) == strings.TrimSpace(row) })
		if i < 0 {
			return nil, fmt.Errorf("suite %s has no row %q", suite, row)
		}
		picked = append(picked, all[i])
	}
	return picked, nil
}
