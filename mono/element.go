package mono

import (
	"github.com/millrace-go/millrace/internal/single"
)

// Single fails with millrace.ErrEmpty if there is no value.
func (m Mono[T]) Single[_ lazy]() Mono[T] { return of(single.Required(m.node())) }

// SingleOptional has a pointer to the value, or nil if there is none.
func (m Mono[T]) SingleOptional[P *T]() Mono[P] {
	return of(single.Optional[T, P](m.node()))
}

// HasElement has whether there is a value, which it discards.
func (m Mono[T]) HasElement[_ lazy]() Mono[bool] {
	return of(single.HasElement(m.node()))
}
