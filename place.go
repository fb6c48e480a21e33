package millrace

import (
	"fmt"
	"log/slog"
	"path"
	"reflect"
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

// Error returns the text of Err and the path. If Err is a gRPC status it returns
// only the status's message, because grpc-go sends this text to the client in its place.
func (e *StageError) Error() string {
	if message, ok := statusMessage(e.Err); ok {
		return message
	}
	return e.describe()
}

// LogValue gives log/slog the text of Err and the path, for a gRPC status too.
func (e *StageError) LogValue() slog.Value { return slog.StringValue(e.describe()) }

func (e *StageError) describe() string {
	places := make([]string, len(e.Path))
	for i, place := range e.Path {
		places[i] = place.String()
	}
	return fmt.Sprintf("%v [at %s]", e.Err, strings.Join(places, " > "))
}

// Unwrap returns Err.
func (e *StageError) Unwrap() error { return e.Err }

// statusMessage finds GRPCStatus by reflection, since no interface can name its
// result without importing gRPC.
func statusMessage(err error) (string, bool) {
	if err == nil {
		return "", false
	}
	method := reflect.ValueOf(err).MethodByName("GRPCStatus")
	if !method.IsValid() || method.Type().NumIn() != 0 || method.Type().NumOut() != 1 {
		return "", false
	}
	result := method.Call(nil)[0]
	status, ok := reflect.TypeAssert[interface{ Message() string }](result)
	if !ok || result.IsZero() {
		return "", false
	}
	return status.Message(), true
}
