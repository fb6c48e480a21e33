package report

import (
	"fmt"
	"html"
	"math"
	"strings"

	"github.com/millrace-go/millrace/bench/measure"
)

// The chart's layout, in pixels.
const (
	chartWidth = 900
	margin     = 16
	lineHeight = 17
	barsTop    = 76
	namesRight = 470
	parityX    = 640
	decade     = 100 // the length of a factor of ten
	maxDecades = 2   // longer bars are cut; their labels stay true
)

const (
	aheadColour  = "#2166ac"
	behindColour = "#d6604d"
)

// Chart gives an SVG with a bar for each ratio, on a logarithmic scale.
func Chart(results []measure.Result, caption string) string {
	var body strings.Builder
	y := barsTop
	for _, r := range results {
		if len(r.Series) == 1 {
			continue
		}
		body.WriteString(label(margin, y, "start", fmt.Sprintf("%d. %s", r.Row, r.Title)))
		for _, s := range r.Series[1:] {
			body.WriteString(label(namesRight, y, "end", s.Name) + bar(y, r.Ratio(s, r.Metrics[0])))
			y += lineHeight
		}
		y += lineHeight / 2
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="white"/>
%s%s%s%s</svg>
`, chartWidth, y+2*lineHeight,
		label(margin, 24, "start", "Each contender's cost as a multiple of Millrace's. To the right of 1x, Millrace is ahead."),
		grid(y-lineHeight), body.String(), label(margin, y+lineHeight, "start", caption))
}

func grid(bottom int) string {
	var lines strings.Builder
	for _, ratio := range []float64{0.1, 1, 10, 100} {
		x := position(ratio)
		fmt.Fprintf(&lines, "<path d=\"M%d %dV%d\" stroke=\"#ccc\"/>\n", x, barsTop-lineHeight, bottom)
		lines.WriteString(label(x, barsTop-lineHeight-6, "middle", fmt.Sprintf("%gx", ratio)))
	}
	return lines.String()
}

func bar(baseline int, ratio float64) string {
	left, right, colour := parityX, position(ratio), aheadColour
	if ratio < 1 {
		left, right, colour = right, left, behindColour
	}
	return fmt.Sprintf("<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"12\" fill=\"%s\"/>\n", left, baseline-10, right-left, colour) +
		label(right+4, baseline, "start", measure.FormatRatio(ratio))
}

func position(ratio float64) int {
	x := parityX + decade*min(math.Log10(ratio), maxDecades)
	return int(math.Round(max(x, namesRight+margin)))
}

func label(x, y int, anchor, text string) string {
	return fmt.Sprintf("<text x=\"%d\" y=\"%d\" text-anchor=\"%s\">%s</text>\n", x, y, anchor, html.EscapeString(text))
}
