package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
)

var waves = flag.Int("waves", 1, "how many times the 1,000 clients come")

const (
	floodTokenBytes = 4000 // just past 4 KiB, gRPC would hold 16 KiB for each
	wholeTokens     = 5
)

func floodToken(i int) string { return fmt.Sprintf("%-*d", floodTokenBytes, i) }

// A flood is an upstream that sends as fast as it can, and for the prompt "endless" without end.
type flood struct{ sent atomic.Int64 }

func (f *flood) complete(w http.ResponseWriter, r *http.Request) {
	count := wholeTokens
	if prompt, _ := readPrompt(w, r); prompt == "endless" {
		count = math.MaxInt
	}
	tokens := flux.Range(0, count).Map(floodToken).DoOnNext(func(string) { f.sent.Add(floodTokenBytes) })
	_ = connect.ServeSSE(w, r, asEvents(tokens), connect.WriteTimeout(time.Hour))
}

// awaitStandstill fails if the gateway goes on reading for clients that do not.
func (f *flood) awaitStandstill(t *testing.T) {
	last := int64(-1)
	require.Eventually(t, func() bool {
		before := last
		last = f.sent.Load()
		return last == before
	}, 2*time.Minute, 500*time.Millisecond)
}

func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // empties the sync.Pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// The heap is that of the whole process: the clients, the gateway and the upstream.
func TestAThousandClientsOfWhichAThirdLeaveAndAThirdStall(t *testing.T) {
	const clients, stalling, mb = 1000, 333, 1e6
	tenants := strings.Fields("a b c d e f g h i j k")
	l, source := patient, new(flood)
	l.perTenant = clients/len(tenants) + 1
	r := newRig(t, l, source.complete)
	whole, err := join(flux.Range(0, wholeTokens).Map(floodToken).Seq(t.Context()))
	require.NoError(t, err)

	var afterFirst float64
	for wave := range *waves {
		ctx, leave := context.WithCancel(t.Context())
		var connected, settled, gone sync.WaitGroup
		connected.Add(clients)
		settled.Add(clients)
		source.sent.Store(0)
		for i := range clients {
			ask, tenant := []client{overSSE, overGRPC}[i%2], tenants[i%len(tenants)]
			reads, stalls, prompt := i%3 == 0, i%3 == 1, "endless"
			if reads {
				prompt = "whole"
			}
			gone.Go(func() {
				arrive, settle := sync.OnceFunc(connected.Done), sync.OnceFunc(settled.Done)
				defer settle()
				defer arrive()
				var answer strings.Builder
				for token, err := range ask(ctx, r, tenant, prompt) {
					if !assert.NoError(t, err) {
						return
					}
					arrive()
					connected.Wait() // so that all are there at once
					if stalls {
						settle()
						<-ctx.Done()
					}
					if !reads {
						return
					}
					answer.WriteString(token)
				}
				assert.Equal(t, whole, answer.String())
			})
		}
		settled.Wait()
		source.awaitStandstill(t)
		assert.EventuallyWithT(t, func(c *assert.CollectT) {
			assert.EqualValues(c, stalling, r.open.Load(), "upstream requests")
			assert.Equal(c, stalling, r.permits(tenants...), "permits")
		}, time.Minute, 5*time.Millisecond)
		stalled := liveHeap()
		assert.Less(t, stalled/stalling, 0.5*mb, "the heap for each client that stalls")

		leave()
		gone.Wait()
		r.awaitRelease(t, tenants...)
		require.Eventually(t, func() bool { return runtime.NumGoroutine() < 50 }, time.Minute, 5*time.Millisecond)
		after := liveHeap()
		if wave == 0 {
			afterFirst = after
			assert.Less(t, after, stalled/5, "the heap once all have gone")
		} else {
			assert.Less(t, after, afterFirst+mb, "the heap must not grow from wave to wave")
		}
		t.Logf("wave %d: the upstream sent %.0f MB; heap %.1f MB with %d stalled, then %.1f MB and %d goroutines",
			wave+1, float64(source.sent.Load())/mb, stalled/mb, stalling, after/mb, runtime.NumGoroutine())
	}
}
