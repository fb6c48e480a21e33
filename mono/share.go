package mono

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// Share runs the Mono once for all the subscribers that come while it is running,
// and keeps nothing afterwards. It runs on a goroutine of its own, with the first
// subscriber's context values, and is cancelled only when the last has left.
func (m Mono[T]) Share[_ lazy]() Mono[T] { return wrap(operators.ShareOne(m.plan())) }

// ShareOnce is [Mono.Share] that runs the Mono only once, even if all its subscribers
// leave. Whoever comes later gets the same result, also if that is an error.
func (m Mono[T]) ShareOnce[_ lazy]() Mono[T] { return wrap(operators.ShareOnce(m.plan())) }

// PublishWith lets fn use the Mono several times over one run of it, made for each
// subscriber.
func (m Mono[T]) PublishWith[R any](fn func(Mono[T]) Mono[R]) Mono[R] {
	var adapted func(millrace.Publisher[T]) millrace.Publisher[R]
	if fn != nil {
		adapted = func(shared millrace.Publisher[T]) millrace.Publisher[R] { return fn(wrap(shared)) }
	}
	return wrap(operators.PublishWith(m.plan(), adapted))
}
