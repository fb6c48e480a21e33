package main

import (
	"net/http"
	"runtime"
	"runtime/metrics"

	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

type stats struct {
	Schedulers []schedulers.Stats
	Guards     map[string]resilience.Stats
	Goroutines int
	LiveHeap   uint64 // bytes, as of the last collection
}

func adminRoutes(s *service, standIns standIns, observers *observers) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", observers.page)
	mux.Handle("GET /metrics", observers.metrics)
	mux.HandleFunc("GET /stats", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, snapshot(s)) })
	mux.HandleFunc("PUT /gateways/{name}/{setting}/{value}", func(w http.ResponseWriter, r *http.Request) {
		if err := standIns.configure(r.PathValue("name"), r.PathValue("setting"), r.PathValue("value")); err != nil {
			fail(w, r, err)
		}
	})
	return traced(mux)
}

func snapshot(s *service) stats {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	guards := map[string]resilience.Stats{}
	for _, guard := range s.guards() {
		guards[guard.String()] = guard.Stats()
	}
	return stats{
		Schedulers: []schedulers.Stats{s.store.scheduler.Stats(), s.calls.Stats()},
		Guards:     guards, Goroutines: runtime.NumGoroutine(), LiveHeap: heap[0].Value.Uint64(),
	}
}
