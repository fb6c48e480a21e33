package main

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/millrace-go/millrace/connect"
)

const maxMessageBytes = 1 << 20

func newHTTPServer(complete http.HandlerFunc) *http.Server {
	routes := http.NewServeMux()
	routes.Handle("POST /complete", complete)
	return &http.Server{Handler: routes, ReadTimeout: 10 * time.Second, IdleTimeout: time.Minute}
}

func (r *relay) serveSSE(w http.ResponseWriter, request *http.Request) {
	prompt, ok := readPrompt(w, request)
	if !ok {
		return
	}
	tenant := request.Header.Get("X-Tenant")
	err := connect.ServeSSE(w, request, asEvents(r.complete(tenant, prompt)),
		connect.AwaitFirstEvent(),
		connect.WriteTimeout(r.answer),
		connect.ErrorStatus(func(err error) int {
			f := failureOf(err)
			if f.retryAfter > 0 {
				w.Header().Set("Retry-After", strconv.FormatFloat(f.retryAfter.Seconds(), 'f', 0, 64))
			}
			return f.status
		}))
	logFailure(request.Context(), tenant, err)
}

// readPrompt answers a request that has none.
func readPrompt(w http.ResponseWriter, request *http.Request) (string, bool) {
	var prompt message
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, maxMessageBytes))
	if err == nil {
		err = json.Unmarshal(body, &prompt)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "the prompt is larger than 1 MiB", http.StatusRequestEntityTooLarge)
	} else if err != nil {
		http.Error(w, `the body is not {"text": "a prompt"}: `+err.Error(), http.StatusBadRequest)
	}
	return prompt.Text, err == nil
}
