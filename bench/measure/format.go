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

// FormatRatio is [Format] with an x, and with two digits of a small ratio.
func FormatRatio(ratio float64) string {
	if ratio < 0.1 {
		return strconv.FormatFloat(ratio, 'g', 2, 64) + "x"
	}
	return Format(ratio) + "x"
}
