package engine

import "context"

// Func returns the Plan of one call of fn, made when its value is first requested.
func Func[T any](fn func(context.Context) (T, error)) *Plan[T] {
	p := &funcPlan[T]{fn: fn}
	p.plan.op, p.plan.known.traits = p, Single|Inline
	return &p.plan
}

type funcPlan[T any] struct {
	plan Plan[T]
	fn   function[T]
}

func (p *funcPlan[T]) describe() Stage { return Stage{Name: "FromFunc"} }

func (p *funcPlan[T]) attach(scope *Scope, down Sink[T]) Subscription {
	return &funcCall[T]{once{down: down.Ender}, down.Next, scope, p.fn}
}

func (*funcPlan[T]) isFunction() {}
func (function[T]) isFunction()  {}

// isFunction reports whether a callable or an operator is a bare FromFunc. Naming
// their types would compile them for every element type.
func isFunction(source any) bool {
	_, is := source.(interface{ isFunction() })
	return is
}

type funcCall[T any] struct {
	once
	next  func(T) bool
	scope *Scope
	fn    function[T]
}

func (f *funcCall[T]) Request(n int64) {
	if n == 0 || !f.claim() {
		return
	}
	err := f.scope.Interruption()
	defer finish(f.down, &err)
	if err == nil {
		err = errUnwound
		err = f.call()
	}
}

func (f *funcCall[T]) call() error {
	value, err := f.fn.call(f.scope)
	if err == nil {
		f.next(value)
	}
	return err
}
