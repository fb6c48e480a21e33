package schedulers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/schedulers"
)

func TestANilPointerIsNoScheduler(t *testing.T) {
	for _, s := range []schedulers.Scheduler{nil, (*schedulers.Pool)(nil), (*schedulers.Executor)(nil), (*schedulers.Worker)(nil)} {
		for _, f := range []flux.Flux[int]{flux.Just(1).SubscribeOn(s), flux.Just(1).PublishOn(s), flux.Just(1).CancelOn(s)} {
			_, err := f.ToSlice(t.Context())
			assert.ErrorIs(t, err, millrace.ErrInvalidArgument, "%T", s)
		}
		for _, construct := range []func(){
			func() { schedulers.After(s, time.Hour, func() {}) },
			func() { schedulers.Every(s, time.Hour, func() {}) },
			func() { schedulers.NewWorker("lane", s, 1) },
			func() { schedulers.Decorate(s, func(task func()) func() { return task }) },
			func() { schedulers.Replace(t.Context(), schedulers.Single(), s) },
		} {
			func() {
				defer func() {
					err, _ := recover().(error)
					assert.ErrorIs(t, err, millrace.ErrInvalidArgument, "%T", s)
				}()
				construct()
			}()
		}
	}
}
