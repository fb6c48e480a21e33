package single

import (
	"errors"
	"time"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/scope"
)

var timeoutOrKind = &kind{name: "TimeoutOr", on: onError, switches: true, recovers: true}

// TimeoutOr is [Timeout] that goes on with fallback when its own limit runs out.
func TimeoutOr[T any](src *Node[T], limit time.Duration, fallback *Node[T]) *Node[T] {
	expiry := scope.TimeoutError(limit)
	return newBind[T, T](timeoutOrKind, newTimeout(src, limit, expiry), afterExpiry[T]{expiry, fallback})
}

type afterExpiry[T any] struct {
	expiry   error
	fallback *Node[T]
}

func (a afterExpiry[T]) other() meta.Node { return a.fallback }

func (a afterExpiry[T]) after(_ *scope.Scope, v T, err error) (*Node[T], T, error) {
	if errors.Is(err, a.expiry) && !rule.IsFinal(err) {
		return a.fallback, v, nil
	}
	return nil, v, err
}
