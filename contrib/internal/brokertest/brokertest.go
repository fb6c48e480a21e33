// Package brokertest has the helpers that the tests of both brokers use.
package brokertest

import (
	"context"
	"slices"
	"testing"
	"time"
)

// Within returns a context that ends with the test, or after limit.
func Within(t testing.TB, limit time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	t.Cleanup(cancel)
	return ctx
}

// UpTo returns the numbers below count.
func UpTo(count int) []int {
	numbers := make([]int, count)
	for n := range numbers {
		numbers[n] = n
	}
	return numbers
}

// Median sorts values, and returns the middle one.
func Median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}
