package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"
)

const (
	usualLatency = 30 * time.Millisecond
	cardLimit    = 99_900 // cents, so that order 1000 is declined
)

// A standIn plays one gateway. It can be told to turn slow, or to fail.
type standIn struct {
	mu       sync.Mutex
	latency  time.Duration
	failures int // how many of the next calls get a 500
}

// standIns serves each gateway under its name.
type standIns map[string]*standIn

func newStandIns() standIns {
	all := standIns{paymentGateway: {latency: usualLatency}}
	for _, channel := range channels {
		all[channel] = &standIn{latency: usualLatency}
	}
	return all
}

func (all standIns) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Path[1:]
	var o order
	if all[name] == nil || json.NewDecoder(io.LimitReader(r.Body, 1024)).Decode(&o) != nil {
		http.Error(w, "want an order, sent to a gateway's name", http.StatusBadRequest)
		return
	}
	latency, fails := all[name].next()
	select {
	case <-time.After(latency):
	case <-r.Context().Done():
		return
	}
	switch {
	case fails:
		w.WriteHeader(http.StatusInternalServerError)
	case name == paymentGateway && o.Cents > cardLimit:
		w.WriteHeader(http.StatusPaymentRequired)
	default:
		w.WriteHeader(http.StatusNoContent)
	}
}

func (s *standIn) next() (latency time.Duration, fails bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if fails = s.failures > 0; fails {
		s.failures--
	}
	return s.latency, fails
}

// configure sets the latency or the failures of one stand-in.
func (all standIns) configure(name, setting, value string) error {
	s := all[name]
	if s == nil {
		return fmt.Errorf("gateway %q: %w", name, errNotFound)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch setting {
	case "latency":
		latency, err := time.ParseDuration(value)
		if err != nil || latency < 0 {
			return fmt.Errorf("%w: latency is %q, want a duration such as 2s", errBadRequest, value)
		}
		s.latency = latency
	case "failures":
		failures, err := strconv.Atoi(value)
		if err != nil || failures < 0 {
			return fmt.Errorf("%w: failures is %q, want a count", errBadRequest, value)
		}
		s.failures = failures
	default:
		return fmt.Errorf("setting %q: %w", setting, errNotFound)
	}
	return nil
}
