package operators

import (
	"slices"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/router"
	"github.com/millrace-go/millrace/internal/stream"
)

type (
	windowRouter[T any] = router.Router[T, struct{}]
	windowBranch[T any] = router.Branch[T, struct{}]
	windowPolicy[T any] = router.Policy[T, struct{}]
)

// windowed is routed for streams that have no key.
func windowed[T, W any](stage meta.Stage, args fault.Args, src millrace.Publisher[T], wrap func(millrace.Publisher[T]) W, options []Option,
	setup func(*windowRouter[T]) windowPolicy[T],
) millrace.Publisher[W] {
	keyless := func(_ struct{}, window millrace.Publisher[T]) W { return wrap(window) }
	return routed(stage, args.Given("wrap", wrap != nil), src, keyless, options, setup)
}

// A windowSeries is one window after another. Each opens at its first element, so none is empty.
type windowSeries[T any] struct {
	router  *windowRouter[T]
	current *windowBranch[T]
	size    int
}

func (w *windowSeries[T]) add() {
	if w.size++; w.size == 1 {
		w.current = w.router.NewBranch(struct{}{})
	}
	w.router.Send(w.current)
}

func (w *windowSeries[T]) cut() {
	w.current.Complete()
	w.current, w.size = nil, 0
}

// windowedInSeries is windowed for a series that only its elements cut. Setup makes the
// function that places one.
func windowedInSeries[T, W any](name string, args fault.Args, src millrace.Publisher[T], wrap func(millrace.Publisher[T]) W, options []Option,
	setup func(*windowSeries[T]) func(T),
) millrace.Publisher[W] {
	return windowed(meta.Stage{Name: name}, args, src, wrap, options, func(r *windowRouter[T]) windowPolicy[T] {
		return windowPolicy[T]{Route: setup(&windowSeries[T]{router: r})}
	})
}

// Window sends streams of size elements, as wrap makes them. Like all its kind, it takes [Prefetch].
func Window[T, W any](src millrace.Publisher[T], size int, wrap func(millrace.Publisher[T]) W, options ...Option) millrace.Publisher[W] {
	return windowedInSeries("Window", fault.Check("Window").AtLeast("size", size, 1), src, wrap, options, func(w *windowSeries[T]) func(T) {
		return func(T) {
			if w.add(); w.size == size {
				w.cut()
			}
		}
	})
}

// WindowUntil ends a window with each element that last accepts.
func WindowUntil[T, W any](src millrace.Publisher[T], last func(T) bool, wrap func(millrace.Publisher[T]) W, options ...Option) millrace.Publisher[W] {
	return windowedInSeries("WindowUntil", fault.Check("WindowUntil").Given("last", last != nil), src, wrap, options, func(w *windowSeries[T]) func(T) {
		return func(v T) {
			isLast := last(v)
			if w.add(); isLast {
				w.cut()
			}
		}
	})
}

// WindowBefore starts a window with each element that first accepts.
func WindowBefore[T, W any](src millrace.Publisher[T], first func(T) bool, wrap func(millrace.Publisher[T]) W, options ...Option) millrace.Publisher[W] {
	return windowedInSeries("WindowBefore", fault.Check("WindowBefore").Given("first", first != nil), src, wrap, options, func(w *windowSeries[T]) func(T) {
		return func(v T) {
			if first(v) {
				w.cut()
			}
			w.add()
		}
	})
}

// WindowWhile ends a window at each element that keep refuses, and discards that element.
func WindowWhile[T, W any](src millrace.Publisher[T], keep func(T) bool, wrap func(millrace.Publisher[T]) W, options ...Option) millrace.Publisher[W] {
	return windowedInSeries("WindowWhile", fault.Check("WindowWhile").Given("keep", keep != nil), src, wrap, options, func(w *windowSeries[T]) func(T) {
		return func(v T) {
			if keep(v) {
				w.add()
			} else {
				w.cut()
				w.router.Send(nil)
			}
		}
	})
}

// WindowUntilChanged starts a window whenever the key differs from the one before.
func WindowUntilChanged[T any, K comparable, W any](src millrace.Publisher[T], key func(T) K, wrap func(millrace.Publisher[T]) W, options ...Option) millrace.Publisher[W] {
	return windowedInSeries("WindowUntilChanged", fault.Check("WindowUntilChanged").Given("key", key != nil), src, wrap, options, func(w *windowSeries[T]) func(T) {
		var current K
		return func(v T) {
			if k := key(v); k != current {
				current = k
				w.cut()
			}
			w.add()
		}
	})
}

// WindowTimeout ends a window at size elements, or wait after its first.
func WindowTimeout[T, W any](src millrace.Publisher[T], size int, wait time.Duration, wrap func(millrace.Publisher[T]) W, options ...Option) millrace.Publisher[W] {
	args := fault.Check("WindowTimeout").AtLeast("size", size, 1).Positive("wait", wait)
	return windowed(meta.Stage{Name: "WindowTimeout"}, args, src, wrap, options, func(r *windowRouter[T]) windowPolicy[T] {
		w, timer := &windowSeries[T]{router: r}, r.NewTimer()
		cut := func() {
			timer.Stop()
			w.cut()
		}
		return windowPolicy[T]{
			Route: func(T) {
				if w.size == 0 {
					timer.Start(wait)
				}
				if w.add(); w.size == size {
					cut()
				}
			},
			Step: func() {
				if timer.Due() {
					cut()
				}
			},
		}
	})
}

// WindowBy ends a window at each element of boundary, and completes when that does.
func WindowBy[T, U, W any](src millrace.Publisher[T], boundary millrace.Publisher[U], wrap func(millrace.Publisher[T]) W, options ...Option) millrace.Publisher[W] {
	plan := stream.PlanOf(boundary)
	stage := meta.Stage{Name: "WindowBy", Others: []meta.Node{plan}}
	return windowed(stage, fault.Check(stage.Name), src, wrap, options, func(r *windowRouter[T]) windowPolicy[T] {
		w, cuts := &windowSeries[T]{router: r}, r.Trigger(plan)
		return windowPolicy[T]{
			Route: func(T) { w.add() },
			Stop:  func() { cuts.Cancel() },
			Step: func() {
				if cuts.Ready() {
					cuts.Skip()
					w.cut()
					r.Again()
				} else if cuts.Done() {
					w.cut()
					r.Seal()
				}
			},
		}
	})
}

// WindowEvery is [WindowBy] with a boundary once a period.
func WindowEvery[T, W any](src millrace.Publisher[T], period time.Duration, wrap func(millrace.Publisher[T]) W, options ...Option) millrace.Publisher[W] {
	if err := fault.Check("WindowEvery").Positive("period", period).Err; err != nil {
		return Error[W](err)
	}
	return WindowBy(src, Interval(period, period), wrap, options...)
}

// WindowSliding starts a window of size elements at every step-th one.
func WindowSliding[T, W any](src millrace.Publisher[T], size, step int, wrap func(millrace.Publisher[T]) W, options ...Option) millrace.Publisher[W] {
	args := fault.Check("WindowSliding").AtLeast("size", size, 1).AtLeast("step", step, 1)
	return windowed(meta.Stage{Name: "WindowSliding", Buffer: size}, args, src, wrap, options, func(r *windowRouter[T]) windowPolicy[T] {
		var open []*windowBranch[T]
		untilNext, oldestSize := 0, 0
		return windowPolicy[T]{Stop: func() { completeAll(open) }, Route: func(T) {
			if untilNext == 0 {
				open, untilNext = append(open, r.NewBranch(struct{}{})), step
			}
			untilNext--
			if r.SendAll(open); len(open) == 0 {
				return
			}
			if oldestSize++; oldestSize == size {
				open[0].Complete()
				open, oldestSize = slices.Delete(open, 0, 1), max(0, size-step)
			}
		}}
	})
}

// WindowWhen starts a window at each element of openings, up to maxOpen at a time,
// and ends it at the first signal of the stream that closing makes of that element.
func WindowWhen[T, U, V, W any, P millrace.Publisher[V]](src millrace.Publisher[T], openings millrace.Publisher[U], closing func(U) P, maxOpen int,
	wrap func(millrace.Publisher[T]) W, options ...Option,
) millrace.Publisher[W] {
	plan := stream.PlanOf(openings)
	stage := meta.Stage{Name: "WindowWhen", Others: []meta.Node{plan}, Concurrency: maxOpen}
	args := fault.Check(stage.Name).Given("closing", closing != nil).AtLeast("maxOpen", maxOpen, 1)
	return windowed(stage, args, src, wrap, options, func(r *windowRouter[T]) windowPolicy[T] {
		w := &openWindows[T, U, V]{router: r, openings: r.Trigger(plan), maxOpen: maxOpen}
		w.openings.Leads = true
		w.closing = func(u U) millrace.Publisher[V] { return closing(u) }
		return windowPolicy[T]{Route: func(T) { r.SendAll(w.windows) }, Ready: w.ready, Step: w.step, Stop: w.stop}
	})
}

type openWindows[T, U, V any] struct {
	router   *windowRouter[T]
	openings *loop.Inlet[U]
	closing  func(U) millrace.Publisher[V]
	maxOpen  int
	windows  []*windowBranch[T]
	closers  []*loop.Inlet[V] // one for each of windows
}

func (w *openWindows[T, U, V]) step() {
	r := w.router
	for i, closer := range slices.Backward(w.closers) {
		if closer.Ready() || closer.Done() || !w.windows[i].IsOpen() {
			closer.Cancel()
			w.windows[i].Complete()
			w.windows, w.closers = slices.Delete(w.windows, i, i+1), slices.Delete(w.closers, i, i+1)
		}
	}
	switch {
	case w.openings.Done() || r.Sealed():
		w.openings.Cancel()
		r.Seal()
	case w.openings.Ready() && len(w.windows) < w.maxOpen && !r.Crowded():
		closer := stream.PlanOf(w.closing(w.openings.Peek()))
		w.openings.Skip()
		w.windows, w.closers = append(w.windows, r.NewBranch(struct{}{})), append(w.closers, r.Trigger(closer))
		r.Again()
	}
}

// ready keeps an element from finding no window while the next opening is being asked for.
func (w *openWindows[T, U, V]) ready() bool { return len(w.windows) > 0 || !w.router.Starting() }

func (w *openWindows[T, U, V]) stop() {
	w.openings.Cancel()
	for _, closer := range w.closers {
		closer.Cancel()
	}
	completeAll(w.windows)
}

func completeAll[T any](windows []*windowBranch[T]) {
	for _, window := range windows {
		window.Complete()
	}
}
