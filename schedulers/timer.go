package schedulers

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
)

// A Timer is a delayed or periodic task. Until it falls due it holds no
// goroutine, no slot and no place in a queue.
type Timer struct {
	target *pool.Target
	task   pool.Task
	fn     func()
	period time.Duration // 0 if it runs once
	done   chan struct{}

	mu                 sync.Mutex
	alarm              *time.Timer
	due                time.Time
	running, cancelled bool
	ended              bool
	err                error
}

// After runs task on s once delay has passed. If s rejects it then, or it
// panics, the error is logged and returned by [Timer.Wait].
func After(s Scheduler, delay time.Duration, task func()) *Timer {
	return startTimer(fault.Check("After"), s, delay, 0, task)
}

// Every runs task on s each period, the first time after one period. Runs never
// overlap: ticks that pass while one is queued or running are skipped. A
// rejection or a panic ends the series, and is logged and returned by [Timer.Wait].
func Every(s Scheduler, period time.Duration, task func()) *Timer {
	return startTimer(fault.Check("Every").Positive("period", period), s, period, period, task)
}

func startTimer(args fault.Args, s Scheduler, delay, period time.Duration, task func()) *Timer {
	target := pool.TargetOf(s)
	args.Given("s", target != nil).Given("task", task != nil).Must()
	t := &Timer{target: target, fn: task, period: period, done: make(chan struct{}), due: time.Now().Add(delay)}
	t.task.Job = (*timerJob)(t)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.alarm = time.AfterFunc(delay, t.ring)
	return t
}

// Cancel makes sure that no further run starts. It does not wait for one that has.
func (t *Timer) Cancel() {
	t.mu.Lock()
	t.cancelled = true
	if !t.running {
		t.end(context.Canceled)
	}
	t.mu.Unlock()
	t.target.Withdraw(&t.task)
}

// Done is closed when the task is not running and will not run again.
func (t *Timer) Done() <-chan struct{} { return t.done }

// Wait waits for Done. It returns nil if a delayed task has run, context.Canceled
// if Cancel stopped the task, and otherwise the rejection or the *millrace.PanicError.
func (t *Timer) Wait() error {
	<-t.done
	return t.err
}

func (t *Timer) ring() {
	if err := t.target.Submit(&t.task); err != nil {
		t.finishRun(err)
	}
}

func (t *Timer) end(err error) {
	if !t.ended {
		t.ended, t.err, t.fn = true, err, nil
		t.alarm.Stop()
		close(t.done)
	}
}

func (t *Timer) finishRun(err error) {
	if err != nil && !errors.Is(t.result(), context.Canceled) {
		fault.Log(context.Background(), err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch t.running = false; {
	case err != nil || t.period == 0:
		t.end(err)
	case t.cancelled:
		t.end(context.Canceled)
	default:
		t.due = t.due.Add(time.Since(t.due).Truncate(t.period) + t.period)
		t.alarm.Reset(time.Until(t.due))
	}
}

func (t *Timer) result() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.err
}

// timerJob is a Timer as its scheduler sees it.
type timerJob Timer

func (j *timerJob) Reject(err error) { (*Timer)(j).finishRun(err) }

func (j *timerJob) Run() {
	t := (*Timer)(j)
	t.mu.Lock()
	fn := t.fn
	t.running = !t.ended
	t.mu.Unlock()
	if fn != nil && fault.Guard(fn, t.finishRun) {
		t.finishRun(nil)
	}
}
