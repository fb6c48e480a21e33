package main

import (
	"crypto/rand"
	"net/http"
	"regexp"

	streamctx "github.com/millrace-go/millrace/context"
)

const traceHeader = "X-Trace-Id"

var (
	traceID     = streamctx.NewKey[string]("trace")
	usableTrace = regexp.MustCompile(`^[\w-]{1,64}$`)
)

// traced puts the caller's trace id, or a new one, in the context and the answer.
func traced(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id := r.Header.Get(traceHeader)
		if !usableTrace.MatchString(id) {
			id = rand.Text()
		}
		w.Header().Set(traceHeader, id)
		next.ServeHTTP(w, r.WithContext(traceID.With(r.Context(), id)))
	})
}
