package engine

// Just returns the Plan of one value.
func Just[T any](value T) *Plan[T] {
	p := &justPlan[T]{value: value}
	p.plan.op, p.plan.known.traits = p, Single|Inline
	return &p.plan
}

type justPlan[T any] struct {
	plan  Plan[T]
	value T
}

// Constant returns the value of a Plan made by Just, which needs no subscription.
func (p *Plan[T]) Constant[_ lazy]() (value T, ok bool) {
	if just, ok := p.op.(*justPlan[T]); ok {
		return just.value, true
	}
	return value, false
}

func (p *justPlan[T]) describe() Stage { return Stage{Name: "Just"} }

func (p *justPlan[T]) attach(scope *Scope, down Sink[T]) Subscription {
	return &just[T]{once{down: down.Ender}, down.Next, p, scope}
}

type just[T any] struct {
	once
	next  func(T) bool
	plan  *justPlan[T]
	scope *Scope
}

// Cancel discards the value, which has often been handed over by a stage that
// counts on it coming back.
func (j *just[T]) Cancel() {
	if j.claim() {
		defer j.down.End(ErrCancelled)
		j.scope.Discard(j.plan.value)
	}
}

func (j *just[T]) Request(n int64) {
	if n > 0 && j.claim() {
		var err error
		defer finish(j.down, &err)
		err = errUnwound
		j.next(j.plan.value)
		err = nil
	}
}
