package single

import (
	"cmp"
	"context"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/scope"
)

// Using returns the Node that runs what use makes of the resource that open returns, under a Lease.
func Using[D, T any, M Mono[T]](open func(context.Context) (D, error), use func(D) M, release func(context.Context, D) error) *Node[T] {
	u := &using[D, T, M]{name: "Using", open: open, use: use, release: ReleaseFunc(release)}
	return u.node.Init(u, meta.Facts{Traits: meta.Blocking | meta.Volatile})
}

// UsingWhen is [Using] with Monos to acquire and to release. A release that is told nil is a commit.
func UsingWhen[D, T, X any, M Mono[T], N Mono[X]](acquire *Node[D], use func(D) M, release func(D, error) N) *Node[T] {
	u := &using[D, T, M]{name: "UsingWhen", acquire: acquire, use: use}
	u.release = func(resource D, outcome error) *Node[struct{}] {
		return Transform[X, struct{}]("Release", nodeOf[X](release(resource, outcome)), rule.Map[X, struct{}](func(X) (none struct{}) { return none }))
	}
	return u.node.Init(u, meta.Facts{}.With(acquire.Facts()))
}

// BeginUsing tells the stages below sc to wait for a release. It returns an
// error if one of them has ended before it could know.
func BeginUsing(sc *scope.Scope) error {
	sc.Raise(scope.Unsettled)
	return sc.Interruption()
}

type using[D, T any, M Mono[T]] struct {
	Detailed
	node    Node[T]
	name    string
	open    func(context.Context) (D, error) // nil if it has acquire
	acquire *Node[D]
	use     func(D) M
	release Release[D]
}

func (u *using[D, T, M]) Stage() meta.Stage {
	if u.acquire == nil {
		return meta.Stage{Name: u.name}
	}
	return meta.Stage{Name: u.name, Others: []meta.Node{u.acquire}}
}

// Begin does not use the node as the frame, since callbacks may keep its Scope long after the end.
func (u *using[D, T, M]) Begin(sc *scope.Scope, k Cont[T]) Step {
	if err := BeginUsing(sc); err != nil {
		var none T
		return k.Resume(none, err)
	}
	r := &usingRun[D, T, M]{stage: u}
	r.end.frame, r.end.result.err, r.resources.Release = frame[T]{sc, k}, NoValue, u.release
	r.scope.Extend(sc, scope.Stoppable)
	r.above = r.lease.Open(&r.scope, &r.resources, u.acquire != nil, (*usingEnd[D, T, M])(r))
	if u.acquire == nil {
		return (*usingStart[D, T, M])(r)
	}
	return u.acquire.Start(r.resources.Salvage(r.above.WithDemand(nil)), (*usingStart[D, T, M])(r))
}

// A usingRun is the Factory and the Cont of the body.
type usingRun[D, T any, M Mono[T]] struct {
	stage     *using[D, T, M]
	scope     scope.Scope // stopped after the release, so the ctx of acquire lasts until then
	above     *scope.Scope
	lease     Lease
	resources Resources[D]
	end       delivery[T]
	outcome   error
}

func (r *usingRun[D, T, M]) Make(sc *scope.Scope, _ *Node[T]) (*Node[T], *scope.Scope) {
	resource, _ := r.resources.Used()
	body := nodeOf[T](r.stage.use(resource))
	r.lease.SetBody(body.Facts())
	return body, sc
}

func (r *usingRun[D, T, M]) Resume(v T, err error) Step {
	if err == nil {
		r.end.result = result[T]{v: v}
	}
	return r.lease.End(Outcome(err))
}

// usingStart takes the resource, and starts the body.
type usingStart[D, T any, M Mono[T]] usingRun[D, T, M]

func (s *usingStart[D, T, M]) Resume(resource D, err error) Step {
	if err != nil {
		return s.Fail(Outcome(err))
	}
	s.resources.Use(resource)
	return s
}

func (s *usingStart[D, T, M]) Run(Worker) Step {
	r, u := (*usingRun[D, T, M])(s), s.stage
	body := Lazy[T](u.name, nil, r)
	if u.acquire != nil {
		facts := u.acquire.Facts()
		return follow(r.above, facts, false, nil, body).Start(scopeAfter(r.above, facts), r)
	}
	resource, err := u.open(&r.scope)
	if err != nil {
		return s.Fail(err)
	}
	r.resources.Use(resource)
	return body.Start(r.above, r)
}

func (s *usingStart[D, T, M]) Fail(err error) Step { return s.lease.End(err) }

func (*usingStart[D, T, M]) restarts() bool { return true }

// usingEnd passes the value on, once the Lease has ended well.
type usingEnd[D, T any, M Mono[T]] usingRun[D, T, M]

func (e *usingEnd[D, T, M]) Resume(_ struct{}, outcome error) Step {
	e.outcome = outcome
	return e
}

func (e *usingEnd[D, T, M]) Run(Worker) Step {
	e.scope.Stop(e.outcome)
	return e.Fail(nil)
}

// Fail is also reached by a Goexit from a listener of the Scope.
func (e *usingEnd[D, T, M]) Fail(error) Step {
	switch {
	case e.outcome == nil:
		return &e.end
	case scope.IsFailure(e.outcome):
		return &failing{&e.end, e.outcome}
	}
	return &failing{&e.end, cmp.Or(e.end.frame.sc.Interruption(), e.outcome)}
}
