package insight

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// An Explanation describes the stages of a stream that is not running.
type Explanation struct {
	id        Identity
	last      *Stage
	truncated bool
}

// Explain returns the Explanation of last and the stages that feed it.
func Explain(id Identity, last *Stage, truncated bool) Explanation {
	return Explanation{id, last, truncated}
}

// Warnings returns the likely mistakes, so that a test can demand that there are none.
func (e Explanation) Warnings() (texts []string) {
	for _, warning := range Warnings(e.last) {
		texts = append(texts, warning.Text)
	}
	return texts
}

// String returns a table of the stages, sources first, with the total that they
// can hold and any warnings.
func (e Explanation) String() string {
	var text strings.Builder
	if e.id.Name != "" {
		fmt.Fprintf(&text, "Pipeline %q", e.id.Name)
		for _, tag := range e.id.Tags {
			fmt.Fprintf(&text, " %q=%q", tag.Key, tag.Value)
		}
		text.WriteByte('\n')
	}
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "STAGE\tRUNS ON\tCONCURRENCY\tHOLDS")
	e.last.writeRows(table, "", "")
	table.Flush()
	text.WriteString(strings.Join(e.notes(), "\n"))
	return text.String()
}

// writeRows indents each further stream, and marks the stage where it joins.
func (s *Stage) writeRows(table *tabwriter.Writer, indent, joint string) {
	for _, input := range s.Inputs {
		if input.Role == Upstream {
			input.writeRows(table, indent, strings.Replace(joint, "+", "|", 1))
		} else {
			input.writeRows(table, indent+strings.Replace(joint, "+", "|", 1), "+ ")
		}
	}
	fmt.Fprintf(table, "%s%s%s\t%s\t%s\t%s\n", indent, joint, s.Title(),
		cmp.Or(s.place(), "-"), cmp.Or(figure(s.Concurrency), "-"), cmp.Or(figure(s.Buffer), "-"))
}

func (s *Stage) place() string {
	name := strings.Trim(strconv.Quote(s.Scheduler()), `"`)
	if stats, known := s.SchedulerStats(); known {
		return fmt.Sprintf("%s (cap %d)", name, stats.MaxWorkers)
	}
	return name
}

func figure(n int) string {
	switch {
	case n < 0:
		return "all"
	case n == 0:
		return ""
	}
	return strconv.Itoa(n)
}

func (e Explanation) notes() []string {
	var total int64
	var collectors, flatteners []string
	for s := range e.last.All() {
		total = plus(total, int64(max(0, s.Buffer)))
		if s.Buffer < 0 {
			collectors = append(collectors, s.Title())
		}
		if s.flattens() && !slices.Contains(flatteners, s.Title()) {
			flatteners = append(flatteners, s.Title())
		}
	}
	notes := []string{fmt.Sprintf("In flight: at most %d held by these stages.", total)}
	if collectors != nil {
		notes[0] = fmt.Sprintf("In flight: no bound in %s, and at most %d elsewhere.", strings.Join(collectors, ", "), total)
	}
	if flatteners != nil {
		notes = append(notes, fmt.Sprintf("Not shown: the inner streams of %s, which exist only at run time.", strings.Join(flatteners, ", ")))
	}
	if e.truncated {
		notes = append(notes, fmt.Sprintf("Not shown or counted: the stages beyond the last %d.", MaxStages))
	}
	for _, warning := range e.Warnings() {
		notes = append(notes, "Warning: "+warning)
	}
	return notes
}
