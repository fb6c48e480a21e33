// Package guide holds the snippets of the README and the manual, as examples
// that go test runs.
package guide
