package report

import (
	"encoding/xml"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/bench/measure"
)

func series(name string, ns float64) measure.Series {
	return measure.Series{
		Name:    name,
		Samples: map[measure.Metric][]float64{measure.Time: {ns}},
	}
}

var results = []measure.Result{{
	Row:     3,
	Title:   "Map & sum",
	Metrics: []measure.Metric{measure.Time},
	Targets: []measure.Target{measure.Faster(2, "slow"), measure.Faster(1, "fast")},
	Series:  []measure.Series{series("Millrace", 12.5), series("slow", 125), series("fast", 1.25)},
}}

func TestText(t *testing.T) {
	assert.Equal(t, ` 3  Map & sum
    Millrace                 1x      12.5 ns/element
    slow                     10x     125 ns/element
    fast                     0.10x   1.25 ns/element
    met: 2x slow (10x)
    MISSED: 1x fast (0.10x)
`, Text(results[0]))
	assert.Equal(t, "1 of 2 targets met. Rows with a miss: 3.", Summary(results))
}

func TestMarkdown(t *testing.T) {
	assert.Contains(t, Markdown(results, "Caption."),
		"| 3 | Map & sum | 12.5 ns/element | slow: 125 (10x)<br>fast: 1.25 (0.10x) | met: 2x slow (10x)<br>MISSED: 1x fast (0.10x) |\n\nCaption.\n")
}

func TestChartDrawsWinsRightAndLossesLeft(t *testing.T) {
	type rect struct {
		X     int    `xml:"x,attr"`
		Width string `xml:"width,attr"`
		Fill  string `xml:"fill,attr"`
	}
	var svg struct {
		Rects  []rect   `xml:"rect"`
		Labels []string `xml:"text"`
	}
	require.NoError(t, xml.Unmarshal([]byte(Chart(results, "Caption.")), &svg))
	assert.Equal(t, []rect{{parityX, "100", aheadColour}, {parityX - decade, "100", behindColour}}, svg.Rects[1:])
	assert.Subset(t, svg.Labels, []string{"3. Map & sum", "slow", "fast", "Caption."})
}

func TestRankingComparesWithTheBestLibrary(t *testing.T) {
	library := func(name string, ns float64) measure.Series {
		s := series(name, ns)
		s.Library = true
		return s
	}
	row := func(row int, title string, others ...measure.Series) measure.Result {
		return measure.Result{
			Row: row, Title: title, Metrics: []measure.Metric{measure.Time},
			Series: append([]measure.Series{series("Millrace", 10)}, others...),
		}
	}
	assert.Equal(t, `Geometric mean of 2 rows: 1.50x the best library. The worst:
    0.50x b, row 2: Filter
    4.50x a, row 1: Map
`, Ranking([]measure.Result{
		row(1, "Map", library("a", 45), library("b", 90), series("by hand", 1)),
		row(2, "Filter", library("a", 20), library("b", 5)),
	}))
	assert.Empty(t, Ranking([]measure.Result{row(1, "Map")}))
}
