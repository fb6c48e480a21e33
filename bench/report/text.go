// Package report writes results for a terminal and for the documentation.
package report

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/millrace-go/millrace/bench/measure"
)

// Text gives one result as a line for each contender and for each target.
func Text(r measure.Result) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%2d  %s\n", r.Row, r.Title)
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, s := range r.Series {
		fmt.Fprintf(table, "    %-22s\t%s", s.Name, measure.FormatRatio(r.Ratio(s, r.Metrics[0])))
		for _, metric := range r.Metrics {
			fmt.Fprintf(table, "\t%s", figure(s, metric))
		}
		fmt.Fprintln(table)
	}
	table.Flush()
	for _, verdict := range r.Verdicts() {
		fmt.Fprintf(&text, "    %s\n", describe(verdict))
	}
	return text.String()
}

// Summary counts the targets that were met and names the rows that missed one.
func Summary(results []measure.Result) string {
	var met, all int
	var missed []string
	for _, r := range results {
		rowMet := true
		for _, verdict := range r.Verdicts() {
			all++
			if verdict.Met {
				met++
			} else {
				rowMet = false
			}
		}
		if !rowMet {
			missed = append(missed, fmt.Sprint(r.Row))
		}
	}
	summary := fmt.Sprintf("%d of %d targets met.", met, all)
	if missed != nil {
		summary += " Rows with a miss: " + strings.Join(missed, ", ") + "."
	}
	return summary
}

func figure(s measure.Series, metric measure.Metric) string {
	return measure.Format(s.Median(metric)) + " " + string(metric)
}

func describe(verdict measure.Verdict) string {
	outcome := "MISSED"
	if verdict.Met {
		outcome = "met"
	}
	return fmt.Sprintf("%s: %s (%s)", outcome, verdict.Goal, verdict.Reached)
}
