package flux_test

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace-go/millrace/flux"
)

func ExampleFlux_Operate() {
	// runs counts equal neighbours, and reports a run after a second of silence.
	runs := func(out *flux.Emitter[string]) flux.Handlers[rune] {
		var letter rune
		count := 0
		flush := func() error {
			if count > 0 {
				out.Emit(fmt.Sprintf("%d%c", count, letter))
			}
			count = 0
			return nil
		}
		return flux.Handlers[rune]{
			OnNext: func(next rune) (err error) {
				if next != letter {
					err = flush()
				}
				letter, count = next, count+1
				out.StartTimer(time.Second)
				return err
			},
			OnTimer:    flush,
			OnComplete: flush,
		}
	}
	fmt.Println(flux.FromSlice([]rune("aaabcc")).Operate("runs", runs).ToSlice(context.Background()))
	// Output: [3a 1b 2c] <nil>
}
