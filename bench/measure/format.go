package measure

import (
	"math"
	"strconv"
)

// Format drops the decimals that are noise in a figure of this size.
func Format(figure float64) string {
	decimals := 2
	switch {
	case figure >= 100 || figure == math.Trunc(figure):
		decimals = 0
	case figure >= 10:
		decimals = 1
	}
	return strconv.FormatFloat(figure, 'f', decimals, 64)
}

// FormatRatio is [Format] with an x.
func FormatRatio(ratio float64) string { return Format(ratio) + "x" }
