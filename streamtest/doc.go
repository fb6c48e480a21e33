// Package streamtest tests pipelines step by step, on virtual time.
//
// A [Script] lists the signals to expect and the actions to take between them.
// [Publisher] is a source that the test drives by hand, [Probe] shows what a
// pipeline asked of its source, and [Marbles] makes a source from a diagram.
//
// A script runs in a [testing/synctest] bubble, so an hour of delays takes no
// time. It uses the caller's bubble if there is one. Channels, timers and
// goroutines that the pipeline waits for must be made inside the bubble: build
// such a pipeline with [Defer], or wrap the test in [synctest.Test]. Tests that
// share a scheduler must not run in parallel, or one bubble's worker would run
// another's task.
//
// # Marble diagrams
//
// Time runs from left to right, from the moment of subscription. Each of these
// takes one [Frame], and spaces take none:
//
//	a     an element: any character that is not listed here
//	-     nothing
//	|     completion
//	#     an error; a source fails with [ErrMarble]
//	(ab|) several signals in the same frame
package streamtest
