package millrace

import (
	"fmt"
	"path"
	"strings"
)

// A Place is a Name or a Checkpoint in a chain.
type Place struct {
	Name string
	File string // where a Checkpoint was assembled; empty for a Name
	Line int
}

func (p Place) String() string {
	if p.File == "" {
		return p.Name
	}
	return fmt.Sprintf("%s (%s:%d)", p.Name, path.Base(p.File), p.Line)
}

// StageError is an error that has passed a Name or a Checkpoint. It matches
// whatever Err does, with [errors.Is] and [errors.As].
type StageError struct {
	Err  error
	Path []Place // the first 32 that it passed, the one nearest its origin first
}

func (e *StageError) Error() string {
	places := make([]string, len(e.Path))
	for i, place := range e.Path {
		places[i] = place.String()
	}
	return fmt.Sprintf("%v [at %s]", e.Err, strings.Join(places, " > "))
}

// Unwrap returns Err.
func (e *StageError) Unwrap() error { return e.Err }
