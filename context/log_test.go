package streamctx_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"testing"
	"testing/slogtest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/schedulers"
)

var untimed = &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
	if a.Key == slog.TimeKey {
		return slog.Attr{}
	}
	return a
}}

func ExampleNewLogHandler() {
	traceID := streamctx.NewKey[string]("trace")
	log := slog.New(streamctx.NewLogHandler(slog.NewTextHandler(os.Stdout, untimed), traceID))

	err := flux.Just(7).
		PublishOn(schedulers.BoundedElastic()).
		TryMap(func(ctx context.Context, id int) (int, error) {
			log.InfoContext(ctx, "loading", "order", id)
			return id, nil
		}).
		ForEach(traceID.With(context.Background(), "4bf92f"), func(int) error { return nil })
	fmt.Println(err)
	// Output:
	// level=INFO msg=loading order=7 trace=4bf92f
	// <nil>
}

func TestLogHandlerConforms(t *testing.T) {
	var out bytes.Buffer
	slogtest.Run(t, func(*testing.T) slog.Handler {
		out.Reset()
		return streamctx.NewLogHandler(slog.NewJSONHandler(&out, nil), streamctx.NewKey[int]("absent"))
	}, func(t *testing.T) (record map[string]any) {
		require.NoError(t, json.Unmarshal(out.Bytes(), &record))
		return record
	})
}

func TestKeysStayOutsideGroupsAndValuesStayText(t *testing.T) {
	var out bytes.Buffer
	key := streamctx.NewKey[string]("trace")
	log := slog.New(streamctx.NewLogHandler(slog.NewTextHandler(&out, untimed), key))
	log.With("a", 1).WithGroup("g").With("b", 2).WithGroup("h").InfoContext(key.With(t.Context(), "x\ny"), "m", "c", 3)
	assert.Equal(t, `level=INFO msg=m a=1 trace="x\ny" g.b=2 g.h.c=3`+"\n", out.String())
}
