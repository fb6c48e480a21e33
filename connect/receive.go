package connect

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// Receive sends what recv returns, until that is [io.EOF] or another error. It is
// for receive functions that take no context, as in gRPC, Connect and WebSocket:
//
//	connect.Receive(stream.Recv)
//
// It calls recv once for each element that is requested, on a goroutine of its own.
// Unlike any other callback, a call is not waited for when the stream is cancelled,
// since in a handler it may return only after the handler has. Its value is discarded.
//
// A second subscription fails with [ErrConsumed], because that call may still be running.
func Receive[T any](recv func() (T, error)) flux.Flux[T] {
	check := fault.Check("Receive").Given("recv", recv != nil)
	if check.Err != nil {
		return flux.Error[T](check.Err)
	}
	return asSource(check, meta.Volatile, loop.OnScheduler(stream.PlanOf[T](&receiver[T]{recv: recv})))
}

// A receiver is a Publisher of its own, because the operators wait for their
// callbacks. They also check its demand, and discard what it sends after Cancel.
type receiver[T any] struct {
	recv  func() (T, error)
	first claim
}

func (r *receiver[T]) Subscribe(ctx context.Context, subscriber millrace.Subscriber[T]) {
	if err := r.first.take(); err != nil {
		flux.Error[T](err).Subscribe(ctx, subscriber)
		return
	}
	scope.Of(ctx).CannotReplay("Receive")
	subscriber.OnSubscribe(&reception[T]{receiver: r, ctx: ctx, subscriber: subscriber})
}

// A reception has a goroutine while it has demand.
type reception[T any] struct {
	*receiver[T]
	ctx        context.Context
	subscriber millrace.Subscriber[T]

	mu        sync.Mutex
	demand    int64
	running   bool // stays true after the end
	cancelled bool
}

func (r *reception[T]) Request(n int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.demand += min(n, millrace.Unbounded-r.demand)
	if !r.running {
		r.running = true
		go fault.Guard(r.run, r.subscriber.OnError)
	}
}

func (r *reception[T]) Cancel() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cancelled = true
}

func (r *reception[T]) run() {
	for sent := int64(0); r.wanted(sent); {
		value, err := r.recv()
		switch {
		case err == nil:
			sent = 1
			r.subscriber.OnNext(value)
		case errors.Is(err, millrace.ErrSkip):
			sent = 0
		default:
			r.end(err)
			return
		}
	}
}

// wanted takes what was sent off the demand. If it returns false, the goroutine must end.
func (r *reception[T]) wanted(sent int64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.demand -= sent
	r.running = r.demand > 0 && !r.cancelled
	return r.running
}

func (r *reception[T]) end(err error) {
	r.mu.Lock()
	cancelled := r.cancelled
	r.mu.Unlock()
	switch {
	case cancelled: // the error only says that the peer has been left
	case isEnd(err), isConnectEnd(err):
		r.subscriber.OnComplete()
	default:
		r.first.failed(err)
		r.subscriber.OnError(blame(r.ctx, err))
	}
}

// isConnectEnd recognizes the end of a stream in connectrpc.com/connect, which wraps
// io.EOF in its own Error. WebSocket libraries wrap it when the connection is lost.
func isConnectEnd(err error) bool {
	var rpcError interface{ Meta() http.Header }
	return errors.Is(err, io.EOF) && errors.As(err, &rpcError)
}
