package interop

import (
	"context"
	"io"
	"math"
	"net"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	request  = pb.StreamingOutputCallRequest
	response = pb.StreamingOutputCallResponse
	part     = pb.StreamingInputCallRequest
)

// refusal is the status of a message that says "bad".
var refusal, _ = status.New(codes.FailedPrecondition, "no such order").WithDetails(payload("details"))

func payload(text string) *pb.Payload { return &pb.Payload{Body: []byte(text)} }

func check(p *pb.Payload) error {
	if string(p.GetBody()) == "bad" {
		return refusal.Err()
	}
	return nil
}

func answer(_ context.Context, r *request) (*response, error) {
	return &response{Payload: r.GetPayload()}, check(r.GetPayload())
}

// A service has a handler for each kind of streaming.
type service struct {
	pb.UnimplementedTestServiceServer
	made atomic.Int64
}

func (*service) FullDuplexCall(stream grpc.BidiStreamingServer[request, response]) error {
	return connect.Receive(stream.Recv).
		MapAsync(answer, 4).
		Name("answers").
		ForEach(stream.Context(), stream.Send)
}

// StreamingOutputCall repeats its answer without end.
func (s *service) StreamingOutputCall(r *request, stream grpc.ServerStreamingServer[response]) error {
	return flux.Range(0, math.MaxInt).
		Map(func(int) *request { s.made.Add(1); return r }).
		TryMap(answer).
		Checkpoint("repeat").
		ForEach(stream.Context(), stream.Send)
}

func (*service) StreamingInputCall(stream grpc.ClientStreamingServer[part, pb.StreamingInputCallResponse]) error {
	sizes := connect.Receive(stream.Recv).TryMap(func(_ context.Context, p *part) (int32, error) {
		return int32(len(p.GetPayload().GetBody())), check(p.GetPayload())
	})
	total, err := flux.Sum(sizes.Name("sizes").Checkpoint("upload")).Block(stream.Context())
	if err != nil {
		return err
	}
	return stream.SendAndClose(&pb.StreamingInputCallResponse{AggregatedPayloadSize: total})
}

// start serves s on loopback. The channel has what its handlers return.
func start(t *testing.T, s *service) (pb.TestServiceClient, <-chan error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	returned := make(chan error, 4)
	server := grpc.NewServer(grpc.StreamInterceptor(func(srv any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
		err := handle(srv, stream)
		returned <- err
		return err
	}))
	pb.RegisterTestServiceServer(server, s)
	go func() { assert.NoError(t, server.Serve(listener)) }()
	t.Cleanup(server.GracefulStop)
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return pb.NewTestServiceClient(conn), returned
}

func texts(recv func() (*response, error)) flux.Flux[string] {
	return connect.Receive(recv).Map(func(r *response) string { return string(r.GetPayload().GetBody()) })
}

func assertRefused(t *testing.T, err error) {
	t.Helper()
	got := status.Convert(err).Proto()
	assert.True(t, proto.Equal(refusal.Proto(), got), "the status is %v", got)
}

func TestBidirectionalStreaming(t *testing.T) {
	client, returned := start(t, new(service))
	open := func(ctx context.Context, messages ...string) grpc.BidiStreamingClient[request, response] {
		stream, err := client.FullDuplexCall(ctx)
		require.NoError(t, err)
		for _, message := range messages {
			require.NoError(t, stream.Send(&request{Payload: payload(message)}))
		}
		return stream
	}

	t.Run("ends with the client's side", func(t *testing.T) {
		stream := open(t.Context(), "a", "b", "c")
		require.NoError(t, stream.CloseSend())
		got, err := texts(stream.Recv).ToSlice(t.Context())
		assert.NoError(t, err)
		assert.Equal(t, []string{"a", "b", "c"}, got)
		assert.NoError(t, <-returned)
	})
	t.Run("fails while the client is silent", func(t *testing.T) {
		_, err := texts(open(t.Context(), "a", "bad").Recv).ToSlice(t.Context())
		assertRefused(t, err)
		assert.ErrorIs(t, <-returned, refusal.Err())
	})
	t.Run("ends when the client leaves", func(t *testing.T) {
		ctx, leave := context.WithCancel(t.Context())
		defer leave()
		got, err := texts(open(ctx, "a").Recv).BlockFirst(ctx)
		assert.NoError(t, err)
		assert.Equal(t, "a", got)
		leave()
		assert.Error(t, <-returned)
	})
}

func TestServerStreaming(t *testing.T) {
	s := new(service)
	client, returned := start(t, s)

	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	stream, err := client.StreamingOutputCall(ctx, &request{Payload: &pb.Payload{Body: make([]byte, 1<<20)}})
	require.NoError(t, err)
	count, err := texts(stream.Recv).Take(3).Count().Block(ctx)
	assert.NoError(t, err)
	assert.EqualValues(t, 3, count)
	leave()
	assert.Error(t, <-returned)
	assert.Less(t, s.made.Load(), int64(50), "flow control should hold the source back")

	stream, err = client.StreamingOutputCall(t.Context(), &request{Payload: payload("bad")})
	require.NoError(t, err)
	_, err = texts(stream.Recv).ToSlice(t.Context())
	assertRefused(t, err)
}

func TestClientStreaming(t *testing.T) {
	client, _ := start(t, new(service))
	upload := func(parts flux.Flux[string]) (*pb.StreamingInputCallResponse, error) {
		stream, err := client.StreamingInputCall(t.Context())
		require.NoError(t, err)
		if err := parts.Map(func(s string) *part { return &part{Payload: payload(s)} }).ForEach(t.Context(), stream.Send); err != nil {
			assert.ErrorIs(t, err, io.EOF, "which is how Send says that the handler has returned")
		}
		return stream.CloseAndRecv()
	}

	total, err := upload(flux.Just("ab", "c").Repeat(99))
	assert.NoError(t, err)
	assert.EqualValues(t, 300, total.GetAggregatedPayloadSize())

	_, err = upload(flux.Just("a", "bad").Repeat(math.MaxInt))
	assertRefused(t, err)
}
