package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/rows"
	"github.com/millrace-go/millrace/bench/service"
	"github.com/millrace-go/millrace/bench/suites"
)

type suite struct {
	build func(suites.Draw) []measure.Case
	drawn bool // its rows depend on the seed
}

func fixed(build func() []measure.Case) suite {
	return suite{build: func(suites.Draw) []measure.Case { return build() }}
}

var catalog = map[string]suite{
	"monos":     {build: suites.Monos, drawn: true},
	"pipelines": {build: suites.Pipelines, drawn: true},
	"table":     fixed(rows.Table),
	"shapes":    fixed(suites.Shapes),
	"calls":     fixed(suites.Calls),
	"guards":    fixed(suites.Guards),
	"service":   fixed(service.Routes),
	"connect":   fixed(suites.Connectors),
	"cpu":       fixed(suites.CPU),
	"growth":    fixed(suites.Growth),
	"latency":   fixed(suites.Latency),
	"idle":      fixed(suites.Idle),
}

func suiteNames() string { return strings.Join(slices.Sorted(maps.Keys(catalog)), ", ") }

// pick returns the rows of a suite that a list such as "1,3" names, or all for "".
func pick(name, rowList string, draw suites.Draw) ([]measure.Case, error) {
	chosen, found := catalog[name]
	if !found {
		return nil, fmt.Errorf("no suite %q; there are %s", name, suiteNames())
	}
	all := chosen.build(draw)
	if rowList == "" {
		return all, nil
	}
	var picked []measure.Case
	for row := range strings.SplitSeq(rowList, ",") {
		i := slices.IndexFunc(all, func(c measure.Case) bool { return strconv.Itoa(c.Row) == strings.TrimSpace(row) })
		if i < 0 {
			return nil, fmt.Errorf("suite %s has no row %q", name, row)
		}
		picked = append(picked, all[i])
	}
	return picked, nil
}
