package operators

import (
	"errors"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// Repeat subscribes to src again each time it completes, up to repeats times.
func Repeat[T any](src millrace.Publisher[T], repeats int) millrace.Publisher[T] {
	if err := fault.Check("Repeat").AtLeast("repeats", repeats, 0).Err; err != nil {
		return Error[T](err)
	}
	plan := stream.PlanOf(src)
	choose := func(progress stages.Progress) (*stream.Plan[T], error) {
		if progress.Err != nil || progress.Index > repeats {
			return nil, progress.Err
		}
		return plan, nil
	}
	return stages.StatelessSequence(meta.Stage{Name: "Repeat", Upstream: plan}, choose)
}

// A Round is one finished subscription to the upstream of [RetryWhen] or [RepeatWhen].
type Round struct {
	Index    int   // how many rounds came before it
	Elements int64 // how many elements it had
	Err      error // why it failed; nil if it completed
}

// RetryWhen sends each failure of src through companion, and subscribes again
// when that answers with an element.
func RetryWhen[T, U any](src millrace.Publisher[T], companion func(millrace.Publisher[Round]) millrace.Publisher[U]) millrace.Publisher[T] {
	plan := stream.PlanOf(src)
	return redoWhen("RetryWhen", plan, companion, func(round Round) bool {
		return round.Err != nil && !errors.Is(round.Err, millrace.ErrInDoubt) && (round.Elements == 0 || !plan.Is(meta.Single))
	})
}

// RepeatWhen is [RetryWhen] for completion.
func RepeatWhen[T, U any](src millrace.Publisher[T], companion func(millrace.Publisher[Round]) millrace.Publisher[U]) millrace.Publisher[T] {
	return redoWhen("RepeatWhen", stream.PlanOf(src), companion, func(round Round) bool { return round.Err == nil })
}

// RepeatWhenEmpty is [RepeatWhen] that stops after the first round with an element.
func RepeatWhenEmpty[T, U any](src millrace.Publisher[T], companion func(millrace.Publisher[Round]) millrace.Publisher[U]) millrace.Publisher[T] {
	return redoWhen("RepeatWhenEmpty", stream.PlanOf(src), companion, func(round Round) bool { return round.Err == nil && round.Elements == 0 })
}

func redoWhen[T, U any](name string, src *stream.Plan[T], companion func(millrace.Publisher[Round]) millrace.Publisher[U], asks func(Round) bool) millrace.Publisher[T] {
	if companion == nil {
		return missing[T](name, "companion")
	}
	return loop.NewMachine(meta.Stage{Name: name, Upstream: src, Buffer: passOnLimit}, func(m *loop.Machine[T]) func() {
		r := &redoer[T, U]{name: name, m: m, src: src, asks: asks}
		r.open()
		m.OnStart = func() {
			rounds := r.questions.stream(name, &m.Loop)
			answers := stream.PlanOf(companion(rounds))
			r.answers, r.onlyAnswers = m.Open(answers, 0), meta.HasOnlySource(answers, rounds)
		}
		m.OnClose = func(error) { r.questions.close() }
		return r.step
	})
}

// A redoer takes turns: it runs the source, then waits for the companion's answer.
type redoer[T, U any] struct {
	name        string
	m           *loop.Machine[T]
	src         *stream.Plan[T]
	asks        func(Round) bool
	questions   loopback[Round]
	answers     *loop.Inlet[U]
	onlyAnswers bool // the companion has no source but the rounds

	in     *loop.Inlet[T] // nil while it waits for an answer
	losses *scope.Losses
	round  Round
	untold bool // the companion has yet to be sent round
}

func (r *redoer[T, U]) open() {
	if r.src.Facts().MayLose() {
		r.losses = new(scope.Losses)
		r.in = r.m.OpenTracked(r.src, r.losses)
	} else {
		r.in = r.m.Open(r.src, 0)
	}
	r.in.DelayError = true
}

func (r *redoer[T, U]) step() {
	if r.in != nil && !r.finishRound() {
		return
	}
	if out := r.questions.out; r.untold && out != nil && out.Wanted() {
		r.untold = false
		if !out.Emit(r.round) && r.onlyAnswers { // it dropped the round, so it would never answer
			out.End(nil)
		}
	}
	switch r.answers.Follow(1); {
	case r.answers.Ready():
		r.answers.Skip()
		if failure := r.round.Err; failure != nil {
			if veto := rule.Recover(r.m.Scope(), r.name, r.losses, failure); veto != nil {
				r.m.Close(veto)
				return
			}
		}
		r.round = Round{Index: r.round.Index + 1}
		r.open()
		r.m.Pause()
	case r.answers.Done():
		r.m.Close(r.round.Err)
	}
}

// finishRound sends on the source's elements, and reports whether it is the companion's turn.
func (r *redoer[T, U]) finishRound() bool {
	for r.in.Follow(r.m.Room()); r.in.Ready() && r.m.Wanted(); r.in.Follow(r.m.Room()) {
		r.round.Elements++
		r.m.Emit(r.in.Take())
	}
	if !r.in.Done() || !r.m.Live() {
		return false
	}
	r.round.Err, r.in = r.in.Err(), nil
	if interruption := r.m.Scope().Interruption(); interruption != nil {
		r.m.Scope().Report(r.round.Err)
		r.m.Close(interruption)
	} else if r.untold = r.asks(r.round); !r.untold {
		r.m.Close(r.round.Err)
	}
	return r.untold
}
