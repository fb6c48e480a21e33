package schedulers_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func TestSharedSchedulersWorkInParallelBubbles(t *testing.T) {
	for i := range 8 {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				got, err := flux.Range(0, 100).
					FlatMap(func(int) mono.Mono[int] { return sleeper(time.Hour).SubscribeOn(schedulers.BoundedElastic()) }, 10).
					PublishOn(schedulers.Parallel()).PublishOn(schedulers.Single()).ToSlice(t.Context())
				require.NoError(t, err)
				assert.Len(t, got, 100)
				assert.Equal(t, 10*time.Hour, time.Since(began))
				synctest.Wait()
				assert.Zero(t, schedulers.BoundedElastic().Stats().Workers, "no idle goroutine stays")
			})
		})
	}
}

// The variables are read once, so each case is a process that runs only this test.
func TestEnvironmentSizesTheSharedSchedulers(t *testing.T) {
	if os.Getenv("PRINT_SIZES") != "" {
		stats := schedulers.BoundedElastic().Stats()
		fmt.Println("sizes", schedulers.Parallel().Stats().MaxWorkers, stats.MaxWorkers, stats.MaxQueued)
		return
	}
	if runtime.GOOS == "js" {
		t.Skip("no processes")
	}
	run := func(parallel, workers, queue string) string {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "PRINT_SIZES=1", "GOMAXPROCS=3", "GORACE=atexit_sleep_ms=0", "MILLRACE_PARALLEL_WORKERS="+parallel,
			"MILLRACE_ELASTIC_WORKERS="+workers, "MILLRACE_ELASTIC_QUEUE_PER_WORKER="+queue)
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, string(out))
		return string(out)
	}
	assert.Contains(t, run("", "", ""), "sizes 3 30 3000000\n")
	assert.Contains(t, run("5", "7", "2"), "sizes 5 7 14\n")
	malformed := run("0", "many", "2")
	assert.Contains(t, malformed, "sizes 3 30 60\n")
	assert.Contains(t, malformed, "MILLRACE_PARALLEL_WORKERS value=0")
	assert.Contains(t, malformed, "MILLRACE_ELASTIC_WORKERS value=many")
}

func TestReplaceAffectsOnlyItsOwnSubscriptions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		io, cpu := elastic(t, "io", 1, 1), elastic(t, "cpu", 1, 1)
		first := schedulers.Replace(t.Context(), schedulers.BoundedElastic(), io)
		both := schedulers.Replace(first, schedulers.Parallel(), cpu)
		chain := sleeper(0).SubscribeOn(schedulers.BoundedElastic()).PublishOn(schedulers.Parallel())
		used := func() [3]bool {
			synctest.Wait()
			return [3]bool{io.Stats().Completed > 0, cpu.Stats().Completed > 0, schedulers.BoundedElastic().Stats().Completed > 0}
		}

		_, err := chain.Block(first)
		require.NoError(t, err)
		assert.Equal(t, [3]bool{true, false, false}, used())
		_, err = chain.Block(both)
		require.NoError(t, err)
		assert.Equal(t, [3]bool{true, true, false}, used())
		_, err = chain.Block(t.Context())
		require.NoError(t, err)
		assert.Equal(t, [3]bool{true, true, true}, used())
	})
}

func TestReplaceByImmediate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := schedulers.Replace(t.Context(), schedulers.Parallel(), schedulers.Immediate())
		got, err := flux.Range(0, 1000).SubscribeOn(schedulers.Parallel()).PublishOn(schedulers.Parallel()).ToSlice(ctx)
		require.NoError(t, err)
		assert.Len(t, got, 1000)
		assertIdle(t, schedulers.Parallel())
		assert.Zero(t, schedulers.Parallel().Stats().Completed)
	})
}
