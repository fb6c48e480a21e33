package streamtest

import (
	"errors"
	"fmt"
	"strings"
	"testing/synctest"
	"text/tabwriter"
)

// contextRows is how many rows a report shows on each side of the failed one.
const contextRows = 8

type row struct{ want, got string }

// report sets the steps taken, of which the last failed, and the steps left
// beside the signals that came.
func (r *run[T]) report(taken []row, left []step[T]) error {
	synctest.Wait()
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	write := func(mark string, rows ...row) {
		for _, row := range rows {
			_, _ = fmt.Fprintf(table, "%s %s\t%s\n", mark, cell(row.want), cell(row.got))
		}
	}
	write(" ", row{"EXPECTED", "ACTUAL"})
	failed := len(taken) - 1
	if failed > contextRows {
		write(" ", row{fmt.Sprintf("… %d more", failed-contextRows), ""})
	}
	write(" ", taken[max(failed-contextRows, 0):failed]...)
	write(">", taken[failed])
	rest := r.pair(left)
	write(" ", rest[:min(len(rest), contextRows)]...)
	if len(rest) > contextRows {
		write(" ", row{fmt.Sprintf("… %d more", len(rest)-contextRows), ""})
	}
	_ = table.Flush() // a strings.Builder takes everything

	lines := []string{"streamtest: the stream does not follow the script"}
	for line := range strings.Lines(text.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	if r.detail != "" {
		lines = append(lines, r.detail)
	}
	if breach := r.Get().Breach; breach != nil {
		lines = append(lines, "The publisher is at fault: "+breach.Error())
	}
	return errors.New(strings.Join(lines, "\n"))
}

// pair lines up the steps and the signals that the run did not get to.
func (r *run[T]) pair(left []step[T]) []row {
	var rows []row
	pending := r.pending()
	for _, step := range left {
		rows = append(rows, row{want: step.want})
		if step.signal && len(pending) > 0 {
			rows[len(rows)-1].got, pending = r.describe(pending[0]), pending[1:]
		}
	}
	for _, signal := range pending {
		rows = append(rows, row{got: r.describe(signal)})
	}
	return rows
}

var cell = strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace
