package inspect

import (
	"cmp"
	"fmt"

	"github.com/millrace-go/millrace/internal/insight"
)

// titlesOf gives each stage, by ID, a title that no other has. One whose own title is
// taken is placed by what is near it, and failing that by its row on the page.
func titlesOf(consumer *insight.Stage) map[int]string {
	titles, landmarks := map[int]string{}, map[int]string{}
	hopLabels := map[int]string{} // a source shares the name of its hop, since mono.Go has no place between them for one
	var survey func(s *insight.Stage, below string)
	survey = func(s *insight.Stage, below string) {
		titles[s.ID] = s.Title()
		if label := cmp.Or(s.Label, s.GuardName(), hopLabels[s.ID]); label != "" {
			titles[s.ID] = fmt.Sprintf("%s %q", s.Operator, label)
		}
		switch {
		case below != "":
			landmarks[s.ID] = " above " + below
		case s.Scheduler() != "":
			landmarks[s.ID] = fmt.Sprintf(" on %q", s.Scheduler())
		}
		for _, input := range s.Inputs {
			if s.Hop && len(input.Inputs) == 0 {
				hopLabels[input.ID] = s.Label
			}
			switch {
			case input.Role != insight.Upstream:
				survey(input, "")
			case titles[s.ID] != s.Operator:
				survey(input, titles[s.ID])
			default:
				survey(input, below)
			}
		}
	}
	survey(consumer, "")
	qualify(titles, landmarks)

	rows := map[int]string{}
	for s := range consumer.All() {
		rows[s.ID] = fmt.Sprintf(" in row %d", len(rows)+1)
	}
	qualify(titles, rows)
	return titles
}

// qualify adds its suffix to each title that several stages share.
func qualify(titles, suffixes map[int]string) {
	uses := map[string]int{}
	for _, title := range titles {
		uses[title]++
	}
	for id, title := range titles {
		if uses[title] > 1 {
			titles[id] += suffixes[id]
		}
	}
}
