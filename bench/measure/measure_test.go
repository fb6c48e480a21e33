package measure

import (
	"io"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func counting(contenders ...Contender) Case {
	return Case{Row: 7, Elements: 10, Checksum: func(n int) int { return n }, Contenders: contenders}
}

func TestRunInterleavesContenders(t *testing.T) {
	var order string
	logged := func(name string) Func {
		return func(trial *Trial) (int, error) { order += name; return trial.N, nil }
	}
	c := counting(Millrace(logged("m")), Peer("a", logged("a")), Peer("b", logged("b")))

	_, err := Run(c, Options{Rounds: 3})
	require.NoError(t, err)
	assert.Equal(t, "mab"+"abm"+"bma", order)

	order = ""
	_, err = Run(c, Options{Rounds: 3, SkipPeers: true})
	require.NoError(t, err)
	assert.Equal(t, "mmm", order)
}

func TestRunDividesTimeByEveryElementOfEveryRepetition(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		microsecondEach := func(trial *Trial) (int, error) {
			time.Sleep(time.Duration(trial.N) * time.Microsecond)
			return trial.N, nil
		}
		c := counting(Millrace(microsecondEach), Contender{Name: "larger", Elements: 30, Run: microsecondEach})
		result, err := Run(c, Options{Rounds: 2, SampleTime: time.Millisecond})
		require.NoError(t, err)
		assert.Equal(t, []float64{1000, 1000}, result.Series[0].Samples[Time])
		assert.Equal(t, []float64{1000, 1000}, result.Series[1].Samples[Time])
	})
}

func TestRunChecksEveryRun(t *testing.T) {
	runs := 0
	_, err := Run(counting(Millrace(func(trial *Trial) (int, error) {
		runs++
		return trial.N + runs/3, nil
	})), Options{Rounds: 1, SampleTime: time.Hour})
	assert.EqualError(t, err, "row 7, Millrace: checksum is 11, want 10")

	_, err = Run(counting(Millrace(func(trial *Trial) (int, error) { return trial.N, io.EOF })), Options{Rounds: 1})
	assert.ErrorIs(t, err, io.EOF)
}

func TestRunSetsAndRestoresProcs(t *testing.T) {
	before, during := runtime.GOMAXPROCS(0), 0
	_, err := Run(counting(Contender{Procs: before + 1, Run: func(trial *Trial) (int, error) {
		during = runtime.GOMAXPROCS(0)
		return trial.N, nil
	}}), Options{Rounds: 1})
	require.NoError(t, err)
	assert.Equal(t, before+1, during)
	assert.Equal(t, before, runtime.GOMAXPROCS(0))
}

func TestVerdicts(t *testing.T) {
	series := func(name string, times ...float64) Series {
		return Series{Contender{Name: name}, map[Metric][]float64{Time: times}}
	}
	result := Result{Series: []Series{series("subject", 10, 99, 9), series("a", 40), series("b", 20), series("c", 5)},
		Targets: []Target{
			Faster(4, "a"), Faster(4, "a", "b"), Faster(1, "a", "skipped"),
			Within(2, Time, "c"), Within(1.5, Time, "c"),
			Flat(4), Flat(3),
			AtMost(10, Time), AtMost(9, Time),
			Exactly(10, Time),
		}}
	assert.Equal(t, []Verdict{
		{"4x a", "4x", true},
		{"4x the best of a, b", "2x", false},
		{"at most 2x the ns/element of c", "2x", true},
		{"at most 1.5x the ns/element of c", "2x", false},
		{"none above 4x the first", "4x", true},
		{"none above 3x the first", "4x", false},
		{"at most 10 ns/element", "10", true},
		{"at most 9 ns/element", "10", false},
		{"exactly 10 ns/element", "99", false},
	}, result.Verdicts())
}

func TestTheBestPeerIsFoundAmongThoseThatCount(t *testing.T) {
	series := func(c Contender, cpu float64) Series { return Series{c, map[Metric][]float64{CPU: {cpu}}} }
	result := Result{
		Metrics: []Metric{CPU}, Targets: []Target{OverBestLibrary(2), OverBestPeer(1)},
		Series: []Series{
			series(Millrace(nil), 10), series(Variant("variant", nil), 1),
			series(Library("slow", nil), 40), series(Library("fast", nil), 20), series(Peer("by hand", nil), 5),
		},
	}
	assert.Equal(t, []Verdict{
		{"at least 2x the best library", "2x fast", true},
		{"at least 1x the best peer", "0.50x by hand", false},
	}, result.Verdicts())

	result.Series = result.Series[:2]
	assert.Empty(t, result.Verdicts())
}
