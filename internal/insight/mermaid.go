package insight

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

var fills = []string{"#dbeafe", "#dcfce7", "#ede9fe", "#cffafe", "#fce7f3", "#fef9c3"}

// Mermaid returns the stages as a Mermaid flowchart, coloured by scheduler.
func (e Explanation) Mermaid() string {
	lines := []string{"flowchart TD"}
	add := func(format string, args ...any) { lines = append(lines, "  "+fmt.Sprintf(format, args...)) }
	var schedulers []string
	for s := range e.last.All() {
		add(`s%d["%s"]`, s.ID, mermaidText(s.captions()))
		for _, input := range s.Inputs {
			add("s%d --> s%d", input.ID, s.ID)
		}
		if name := s.Scheduler(); name != "" {
			if !slices.Contains(schedulers, name) {
				schedulers = append(schedulers, name)
			}
			add("style s%d fill:%s,color:#000", s.ID, fills[slices.Index(schedulers, name)%len(fills)])
		}
	}
	add(`notes>"%s"]`, mermaidText(e.notes()))
	return strings.Join(lines, "\n")
}

func (s *Stage) captions() []string {
	captions := []string{s.Title()}
	for _, part := range [][2]string{{"on ", s.place()}, {"concurrency ", figure(s.Concurrency)}, {"holds ", figure(s.Buffer)}} {
		if part[1] != "" {
			captions = append(captions, part[0]+part[1])
		}
	}
	return captions
}

// mermaidText writes as an entity whatever Mermaid or HTML could read as markup.
func mermaidText(lines []string) string {
	var text strings.Builder
	for i, line := range lines {
		if i > 0 {
			text.WriteString("<br>")
		}
		for _, r := range line {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,:()-", r) {
				text.WriteRune(r)
			} else {
				fmt.Fprintf(&text, "#%d;", r)
			}
		}
	}
	return text.String()
}
