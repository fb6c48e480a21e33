//go:build !race

package registry

const crowdSize = 100_000
