//go:build race

package registry

// The race detector needs far more memory for each goroutine. `make test` runs TestStress without it too.
const crowdSize = 4000
