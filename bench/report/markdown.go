package report

import (
	"fmt"
	"strings"

	"github.com/millrace-go/millrace/bench/measure"
)

// Markdown gives a table with a row for each result, and the caption below it.
func Markdown(results []measure.Result, caption string) string {
	var table strings.Builder
	table.WriteString("| # | Work | Millrace | Compared with | Targets |\n|--:|---|---|---|---|\n")
	for _, r := range results {
		metric := r.Metrics[0]
		var others, verdicts []string
		for _, s := range r.Series[1:] {
			others = append(others, fmt.Sprintf("%s: %s (%s)",
				s.Name, measure.Format(s.Median(metric)), measure.FormatRatio(r.Ratio(s, metric))))
		}
		for _, verdict := range r.Verdicts() {
			verdicts = append(verdicts, describe(verdict))
		}
		fmt.Fprintf(&table, "| %d | %s | %s | %s | %s |\n", r.Row, r.Title,
			figure(r.Series[0], metric), strings.Join(others, "<br>"), strings.Join(verdicts, "<br>"))
	}
	return table.String() + "\n" + caption + "\n"
}
