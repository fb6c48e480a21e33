//go:build unix

package main

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"
)

const (
	loadPhase    = 10 * time.Second
	loadInterval = 10 * time.Millisecond // between two requests to one route
)

// BenchmarkSlowGateway prints the README's figures. It sends a fixed number of
// requests on a fixed schedule, whatever the answers, to its own service on loopback.
func BenchmarkSlowGateway(b *testing.B) {
	p := start(b)
	for _, latency := range []string{"30ms", "2s", "2s", "2s"} {
		p.setGateway("sms/latency/" + latency)
		var routes sync.WaitGroup
		var read, email, sms string
		routes.Go(func() { read = load(func() answer { return p.get("/orders/1") }) })
		routes.Go(func() { email = load(func() answer { return p.post("/orders/1/notify/email") }) })
		routes.Go(func() { sms = load(func() answer { return p.post("/orders/1/notify/sms") }) })
		var heap uint64
		var goroutines int
		for range loadPhase / time.Second {
			time.Sleep(time.Second)
			s := p.stats()
			heap, goroutines = max(heap, s.LiveHeap), max(goroutines, s.Goroutines)
		}
		routes.Wait()
		fmt.Printf("sms at %s: peak live heap %.1f MB, %d goroutines\n  read  %s\n  email %s\n  sms   %s\n",
			latency, float64(heap)/1e6, goroutines, read, email, sms)
	}
}

// load times each request from when it was due, so a stall counts in full.
func load(request func() answer) (summary string) {
	const count = int(loadPhase / loadInterval)
	latencies, codes := make([]time.Duration, count), make([]int, count)
	var requests sync.WaitGroup
	began := time.Now()
	for i := range count {
		due := began.Add(time.Duration(i) * loadInterval)
		time.Sleep(time.Until(due))
		requests.Go(func() {
			codes[i] = request().code
			latencies[i] = time.Since(due).Round(100 * time.Microsecond)
		})
	}
	requests.Wait()
	slices.Sort(latencies)
	byCode := map[int]int{http.StatusOK: 0}
	for _, code := range codes {
		byCode[code]++
	}
	return fmt.Sprintf("p50 %v, p99 %v, answers %v", latencies[count/2], latencies[count*99/100], byCode)
}
