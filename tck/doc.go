// Package tck checks publishers, subscribers and processors against the
// Reactive Streams 1.0.4 specification, in one call from a Go test.
//
// Each check is a subtest whose name starts with the number of its rule, so
// -run 'TestMine/3.9' selects one rule. A check that does not apply is skipped
// with its reason. So is an optional check that is not met, unless [Strict] is
// given. Whatever a check is about, it fails on any signal that is unrequested,
// overlapping, early or late, and on any call that panics or does not return.
//
// Each check runs in a [testing/synctest] bubble of its own, and calls the
// factory there: waiting takes no real time, and the factory must make its own
// channels and timers. Tests that share a scheduler must not run in parallel,
// or one bubble's worker would run another's task. Code that waits for real
// I/O, or for goroutines that were started outside, needs [RealTime].
package tck
