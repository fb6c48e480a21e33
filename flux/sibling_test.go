package flux_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/sinks"
)

func countSeconds(n int) ints { return flux.Range(0, n).DelayElements(time.Second) }

// siblingStreams each return two streams that one source feeds.
var siblingStreams = map[string]func(*testing.T) (a, b ints){
	"Share":       func(*testing.T) (a, b ints) { f := countSeconds(9).Share(); return f, f },
	"AutoConnect": func(*testing.T) (a, b ints) { f := countSeconds(9).Publish().AutoConnect(2); return f, f },
	"RefCount":    func(*testing.T) (a, b ints) { f := countSeconds(9).Replay().RefCount(2, 0); return f, f },
	"multicast sink": func(t *testing.T) (a, b ints) {
		sink := sinks.NewMulticast[int]()
		time.AfterFunc(time.Second, func() { assert.NoError(t, sink.TryEmit(0)) })
		return sink.Flux(), sink.Flux()
	},
	"replay sink": func(t *testing.T) (a, b ints) {
		sink := sinks.NewReplay[int](4)
		time.AfterFunc(time.Second, func() { assert.NoError(t, sink.TryEmit(0)) })
		return sink.Flux(), sink.Flux()
	},
	"windows": func(t *testing.T) (a, b ints) { return firstTwo(t, countSeconds(9).WindowSliding(8, 1)) },
	"groups": func(t *testing.T) (a, b ints) {
		return firstTwo(t, countSeconds(9).GroupBy(func(v int) int { return v % 2 }).Map(func(g flux.Group[int, int]) ints { return g.Flux }))
	},
}

func firstTwo(t *testing.T, streams flux.Flux[ints]) (a, b ints) {
	sent := make(chan ints, 9)
	streams.SubscribeFunc(t.Context(), func(f ints) { sent <- f }, func(error) {}, nil)
	return <-sent, <-sent
}

func TestACallEndsWithItsContextWhileASiblingBlocks(t *testing.T) {
	for name, pair := range siblingStreams {
		for order, delay := range map[string]time.Duration{"sibling first": 0, "sibling second": time.Millisecond} {
			inBubble(t, name+"/"+order, func(t *testing.T) {
				theirs, ours := pair(t)
				blocked := make(chan struct{})
				go func() {
					time.Sleep(delay)
					assert.ErrorIs(t, theirs.ForEach(t.Context(), func(int) error {
						close(blocked)
						time.Sleep(time.Hour)
						return errPlanted
					}), errPlanted)
				}()
				synctest.Wait()

				began := time.Now()
				ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
				defer cancel()
				_, err := ours.ToSlice(ctx)
				assert.ErrorIs(t, err, context.DeadlineExceeded)
				assert.Equal(t, 3*time.Second, time.Since(began))
				<-blocked
				time.Sleep(2 * time.Hour)
			})
		}
	}
}
