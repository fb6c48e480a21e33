package main

import (
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/millrace-go/millrace/examples/gateway/pb"
)

func newGRPCServer(r *relay) *grpc.Server {
	// gRPC has no write timeout: only the end of its connection frees a Send to a client that stalls.
	lifetime := keepalive.ServerParameters{MaxConnectionAge: 10 * time.Minute, MaxConnectionAgeGrace: 2 * r.answer}
	server := grpc.NewServer(grpc.KeepaliveParams(lifetime), grpc.MaxRecvMsgSize(maxMessageBytes), grpc.MaxConcurrentStreams(100))
	pb.RegisterGatewayServer(server, grpcService{relay: r})
	reflection.Register(server)
	return server
}

type grpcService struct {
	pb.UnimplementedGatewayServer
	relay *relay
}

func (s grpcService) Complete(prompt *pb.Prompt, stream grpc.ServerStreamingServer[pb.Token]) error {
	ctx := stream.Context()
	tenant := strings.Join(metadata.ValueFromIncomingContext(ctx, "x-tenant"), ",")
	// Seq, since Send blocks: it runs the loop on the handler's goroutine.
	for text, err := range s.relay.complete(tenant, prompt.GetText()).Seq(ctx) {
		if err != nil {
			logFailure(ctx, tenant, err)
			return statusOf(failureOf(err)).Err()
		}
		if err := stream.Send(&pb.Token{Text: text}); err != nil {
			return err
		}
	}
	return nil
}

func statusOf(f failure) *status.Status {
	plain := status.New(f.code, f.text)
	if f.retryAfter > 0 {
		if detailed, err := plain.WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(f.retryAfter)}); err == nil {
			return detailed
		}
	}
	return plain
}
