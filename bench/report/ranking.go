package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/millrace-go/millrace/bench/measure"
)

const worstShown = 5

// Ranking gives the geometric mean of the ratios to the best library, and the
// worst rows. It is empty if no library ran.
func Ranking(results []measure.Result) string {
	type row struct {
		measure.Result
		peer  string
		ratio float64
	}
	var rows []row
	var logSum float64
	for _, r := range results {
		if best, found := r.Best(measure.IsLibrary); found {
			ratio := r.Ratio(best, r.Metrics[0])
			rows = append(rows, row{r, best.Name, ratio})
			logSum += math.Log(ratio)
		}
	}
	if rows == nil {
		return ""
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.ratio, b.ratio) })

	var text strings.Builder
	mean := math.Exp(logSum / float64(len(rows)))
	fmt.Fprintf(&text, "Geometric mean of %d rows: %s the best library. The worst:\n", len(rows), measure.FormatRatio(mean))
	for _, r := range rows[:min(worstShown, len(rows))] {
		fmt.Fprintf(&text, "    %s %s, row %d: %s\n", measure.FormatRatio(r.ratio), r.peer, r.Row, r.Title)
	}
	return text.String()
}
