package sinks_test

import (
	"fmt"
	"runtime"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/sinks"
)

// A hub calls the callback of a SubscribeFunc directly, unless a stage stands between.
func TestADirectListenerHearsWhatAnyOtherDoes(t *testing.T) {
	steps := rapid.SampledFrom([]string{"emit", "emit", "emit", "cancel", "join", "join and quit", "join and panic", "join and exit"})
	rapid.Check(t, func(rt *rapid.T) {
		script := rapid.SliceOfN(steps, 4, 30).Draw(rt, "script")
		hidden := func(sink *sinks.Many[int]) flux.Flux[int] { return sink.Flux().Hide() }
		direct := func(sink *sinks.Many[int]) flux.Flux[int] { return sink.Flux() }
		require.Equal(rt, playToListeners(t, script, hidden), playToListeners(t, script, direct))
	})
}

// playToListeners returns what each listener heard. One that is to leave does so at its second element.
func playToListeners(t *testing.T, script []string, view func(*sinks.Many[int]) flux.Flux[int]) (heard [][]string) {
	heard = make([][]string, len(script))
	synctest.Test(t, func(t *testing.T) {
		sink, handles := sinks.NewMulticast[int](), map[int]flux.Handle{}
		sink.Flux().SubscribeFunc(t.Context(), nil, func(error) {}, nil) // so that nothing is kept for a later one
		var joined []int
		for i, step := range script {
			note := func(signal any) { heard[i] = append(heard[i], fmt.Sprint(signal)) }
			switch {
			case step == "emit":
				go func() { note(sink.TryEmit(i)) }() // for a Goexit takes the emitter along
			case step != "cancel":
				joined = append(joined, i)
				handles[i] = view(sink).SubscribeFunc(t.Context(), func(v int) {
					if note(v); len(heard[i]) == 2 {
						leave(step, handles[i])
					}
				}, func(err error) { note(err) }, func() { note("complete") })
			case len(joined) > 0:
				handles[joined[i%len(joined)]].Cancel()
			}
			synctest.Wait()
		}
		_ = sink.Complete() // a Goexit may have closed it
		synctest.Wait()
	})
	return heard
}

func leave(step string, handle flux.Handle) {
	switch step {
	case "join and quit":
		handle.Cancel()
	case "join and panic":
		panic("planted")
	case "join and exit":
		runtime.Goexit()
	}
}
