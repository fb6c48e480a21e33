package main

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/examples/gateway/pb"
	"github.com/millrace-go/millrace/flux"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	goleak.VerifyTestMain(m)
}

// patient has limits that no test reaches.
var patient = limits{perTenant: 1, hedgeAfter: time.Hour, firstToken: time.Hour, answer: time.Hour}

// A rig is a gateway and its upstream, on loopback.
type rig struct {
	*relay
	sseAddress, grpcAddress string
	stop                    context.CancelFunc
	open                    atomic.Int64 // requests to the upstream
}

func newRig(t *testing.T, l limits, answer http.HandlerFunc) *rig {
	forUpstream, forSSE, forGRPC := listen(t), listen(t), listen(t)
	r := &rig{sseAddress: forSSE.Addr().String(), grpcAddress: forGRPC.Addr().String()}
	server := newHTTPServer(func(w http.ResponseWriter, request *http.Request) {
		r.open.Add(1)
		defer r.open.Add(-1)
		answer(w, request)
	})
	go func() { _ = server.Serve(forUpstream) }()
	r.relay = newRelay(upstream{&http.Client{Transport: new(http.Transport)}, "http://" + forUpstream.Addr().String() + "/complete"}, l)

	ctx, stop := context.WithCancel(t.Context())
	r.stop = stop
	served := make(chan error)
	go func() { served <- serve(ctx, r.relay, forSSE, forGRPC) }()
	t.Cleanup(func() {
		assert.NoError(t, <-served)
		server.Close()
	})
	return r
}

func (r *rig) permits(tenants ...string) (inUse int) {
	for _, tenant := range tenants {
		inUse += r.tenants.For(tenant).Stats().InUse
	}
	return inUse
}

func (r *rig) awaitRelease(t *testing.T, tenants ...string) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Zero(c, r.open.Load(), "upstream requests")
		assert.Zero(c, r.permits(tenants...), "permits")
	}, time.Minute, 5*time.Millisecond)
}

// smallBuffers keeps the kernel from taking megabytes for each client that stalls.
type smallBuffers struct{ *net.TCPListener }

func (l smallBuffers) Accept() (net.Conn, error) {
	conn, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	return conn, conn.SetWriteBuffer(16 << 10)
}

func listen(t *testing.T) net.Listener {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	return smallBuffers{listener}
}

// A client asks over a connection of its own. It reads only as the loop goes on.
type client func(ctx context.Context, r *rig, tenant, prompt string) iter.Seq2[string, error]

func overEachProtocol(t *testing.T, test func(*testing.T, client)) {
	t.Run("SSE", func(t *testing.T) { test(t, overSSE) })
	t.Run("gRPC", func(t *testing.T) { test(t, overGRPC) })
}

func overSSE(ctx context.Context, r *rig, tenant, prompt string) iter.Seq2[string, error] {
	request, _ := http.NewRequest(http.MethodPost, "http://"+r.sseAddress+"/complete", bytes.NewReader(encode(prompt)))
	request.Header.Set("X-Tenant", tenant)
	return connect.Events(connect.Body(&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}, request)).
		ConcatWith(flux.Error[connect.Event](errCutShort)).
		TakeWhile(func(e connect.Event) bool { return e.Data != endMark }).
		TryMap(decodeToken).
		Seq(ctx)
}

func overGRPC(ctx context.Context, r *rig, tenant, prompt string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		conn, err := grpc.NewClient(r.grpcAddress, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(64<<10))
		if err != nil {
			yield("", err)
			return
		}
		defer conn.Close()
		stream, err := pb.NewGatewayClient(conn).Complete(metadata.AppendToOutgoingContext(ctx, "x-tenant", tenant), &pb.Prompt{Text: prompt})
		if err != nil {
			yield("", err)
			return
		}
		connect.Receive(stream.Recv).Map((*pb.Token).GetText).Seq(ctx)(yield)
	}
}

func join(tokens iter.Seq2[string, error]) (string, error) {
	var answer strings.Builder
	for token, err := range tokens {
		if err != nil {
			return answer.String(), err
		}
		answer.WriteString(token)
	}
	return answer.String(), nil
}

// begin reads one token, and leaves the rest to the caller.
func begin(t *testing.T, tokens iter.Seq2[string, error]) (next func() (string, error, bool), leave func()) {
	next, leave = iter.Pull2(tokens)
	t.Cleanup(leave)
	_, err, ok := next()
	require.NoError(t, err)
	require.True(t, ok)
	return next, leave
}

func assertRefused(t *testing.T, err error, wantStatus int, wantCode codes.Code, wantWait time.Duration) {
	t.Helper()
	var wait time.Duration
	if refusal, ok := errors.AsType[*connect.StatusError](err); ok {
		assert.Equal(t, wantStatus, refusal.Code)
		wait, _ = refusal.RetryAfter()
	} else {
		assert.Equal(t, wantCode, status.Code(err), "%v", err)
		for _, detail := range status.Convert(err).Details() {
			if info, ok := detail.(*errdetails.RetryInfo); ok {
				wait = info.GetRetryDelay().AsDuration()
			}
		}
	}
	assert.Equal(t, wantWait, wait)
}
