package engine

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace/internal/clock"
)

// lapsInShifts runs 1,000 laps, each at the pace that its width gives.
func lapsInShifts(r *rota, plain, shared time.Duration) (laps int) {
	for range 1000 {
		if r.width == 0 {
			r.review(plain)
		} else {
			laps++
			r.review(shared)
		}
	}
	return laps
}

func TestARotaKeepsShiftsOnlyWhileTheyAreFaster(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	const µs = time.Microsecond
	assert.InDelta(t, 990, lapsInShifts(&rota{peak: 16}, µs, µs/2), 5)
	assert.InDelta(t, 8, lapsInShifts(&rota{peak: 16}, µs, µs), 3, "only trials, further and further apart")
	assert.Zero(t, lapsInShifts(&rota{peak: 7}, µs, µs/2), "too few in flight")
	assert.Zero(t, lapsInShifts(&rota{peak: 16}, µs/10, µs/20), "one worker keeps up")
	assert.Zero(t, lapsInShifts(&rota{peak: 16}, 50*µs, 25*µs), "the visits do not matter")

	r := &rota{peak: 16}
	r.review(5 * µs)
	assert.Less(t, lapsInShifts(r, µs/20, µs/5), 5, "the start was slow")

	lapsInShifts(r, µs, µs/2)
	assert.Equal(t, 1, lapsInShifts(r, µs/20, µs/10), "the calls have become shorter")
	lapsInShifts(r, µs, 2*µs)
	assert.Greater(t, lapsInShifts(r, µs, µs/2), 700, "the cores have become free")
}

func TestARotaDropsShiftsWithinALapWhenCallsTurnSlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &crew{core: new(Core), own: new(site)}
		r := &rota{width: 2, plainPace: time.Microsecond, lapStart: clock.Now()}
		widthAfter := func(round time.Duration) int {
			time.Sleep(round)
			r.endLapIfLost()
			r.count(w, 8)
			return r.width
		}
		assert.Equal(t, 2, widthAfter(100*time.Microsecond))
		assert.Zero(t, widthAfter(3*time.Millisecond))
	})
}
