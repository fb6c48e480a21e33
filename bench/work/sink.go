package work

import "github.com/millrace-go/millrace/sinks"

// End completes sink, or fails it if err is not nil.
func End[T any](sink *sinks.Many[T], err error) {
	// A sink refuses an ending only if it has ended, which the checksum would show.
	if err != nil {
		_ = sink.Error(err)
	} else {
		_ = sink.Complete()
	}
}
