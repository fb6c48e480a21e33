package streamctx

import (
	"context"
	"log/slog"
	"slices"

	"github.com/millrace-go/millrace/internal/fault"
)

// A LogKey is a [Key] of any value type.
type LogKey interface {
	Attr(ctx context.Context) (slog.Attr, bool)
}

// NewLogHandler returns a handler that adds the values of keys to each record
// whose context has them, outside any group, and passes it to next. Log with a
// callback's ctx, as in slog.InfoContext.
func NewLogHandler(next slog.Handler, keys ...LogKey) slog.Handler {
	fault.Check("NewLogHandler").Given("next", next != nil).Given("a key", !slices.Contains(keys, nil)).Must()
	return &logHandler{Handler: next, keys: slices.Clone(keys)}
}

type logHandler struct {
	slog.Handler
	keys []LogKey
	// regroup rebuilds Handler with attrs ahead of its first group. It is nil if there is none.
	regroup func(attrs []slog.Attr) slog.Handler
}

func (h *logHandler) Handle(ctx context.Context, record slog.Record) error {
	var attrs []slog.Attr
	for _, key := range h.keys {
		if attr, ok := key.Attr(ctx); ok {
			attrs = append(attrs, attr)
		}
	}
	if len(attrs) > 0 && h.regroup != nil {
		return h.regroup(attrs).Handle(ctx, record)
	}
	record = record.Clone()
	record.AddAttrs(attrs...)
	return h.Handler.Handle(ctx, record)
}

func (h *logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	// Each handler may keep and change the slice that it is given.
	return h.derive(h.regroup, func(next slog.Handler) slog.Handler { return next.WithAttrs(slices.Clone(attrs)) })
}

func (h *logHandler) WithGroup(name string) slog.Handler {
	regroup := h.regroup
	if regroup == nil {
		regroup = h.Handler.WithAttrs
	}
	return h.derive(regroup, func(next slog.Handler) slog.Handler { return next.WithGroup(name) })
}

func (h *logHandler) derive(regroup func([]slog.Attr) slog.Handler, step func(slog.Handler) slog.Handler) slog.Handler {
	derived := &logHandler{Handler: step(h.Handler), keys: h.keys}
	if regroup != nil {
		derived.regroup = func(attrs []slog.Attr) slog.Handler { return step(regroup(attrs)) }
	}
	return derived
}
