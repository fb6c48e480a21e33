package main

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
)

// A standIn is an upstream that answers with the words of the prompt. The first word can make it misbehave.
type standIn struct{ slowRequests atomic.Int64 }

func (s *standIn) complete(w http.ResponseWriter, r *http.Request) {
	prompt, ok := readPrompt(w, r)
	if !ok {
		return
	}
	const pace = 20 * time.Millisecond
	words := strings.SplitAfter(prompt, " ")
	tokens := flux.Just(words...).DelayElements(pace)
	switch strings.TrimSpace(words[0]) {
	case "busy":
		w.Header().Set("Retry-After", "30")
		http.Error(w, "busy", http.StatusTooManyRequests)
		return
	case "slow":
		if s.slowRequests.Add(1)%2 == 1 {
			tokens = tokens.DelaySubscription(time.Hour)
		}
	case "silent":
		tokens = flux.Never[string]()
	case "endless":
		tokens = tokens.ConcatWith(flux.Just(" and on").DelayElements(pace).Repeat(1 << 30))
	case "broken":
		tokens = tokens.ConcatWith(flux.Error[string](errors.New("asked to break")))
	}
	_ = connect.ServeSSE(w, r, asEvents(tokens)) // the gateway logs what it sees of a failure
}
