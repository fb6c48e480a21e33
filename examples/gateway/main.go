// Gateway relays streamed completions from an upstream that sends server-sent
// events, to clients of server-sent events and of gRPC. See README.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

type config struct {
	limits
	sseAddress  string
	grpcAddress string
	upstreamURL string
}

func main() {
	c, err := parseFlags(flag.CommandLine, os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := run(ctx, c); err != nil {
		slog.Error("failed", "error", err)
		os.Exit(1)
	}
}

func parseFlags(flags *flag.FlagSet, args []string) (c config, _ error) {
	flags.StringVar(&c.sseAddress, "sse", "127.0.0.1:8080", "the `address` for server-sent events")
	flags.StringVar(&c.grpcAddress, "grpc", "127.0.0.1:9090", "the `address` for gRPC")
	flags.StringVar(&c.upstreamURL, "upstream", "", "the `URL` of the upstream; by default a local stand-in")
	flags.IntVar(&c.perTenant, "per-tenant", 8, "how many `answers` a tenant may have under way")
	flags.DurationVar(&c.hedgeAfter, "hedge-after", 500*time.Millisecond, "the wait for a first token before a second request is sent")
	flags.DurationVar(&c.firstToken, "first-token", 5*time.Second, "the limit for the first token")
	flags.DurationVar(&c.answer, "answer", time.Minute, "the limit for the whole answer")
	if err := flags.Parse(args); err != nil {
		return c, err
	}
	u, err := url.Parse(c.upstreamURL)
	switch {
	case flags.NArg() > 0:
		return c, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case c.perTenant <= 0 || min(c.hedgeAfter, c.firstToken, c.answer) <= 0:
		return c, errors.New("-per-tenant, -hedge-after, -first-token and -answer must be positive")
	case c.upstreamURL != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == ""):
		return c, errors.New("-upstream must be an http or https URL")
	}
	return c, nil
}

func run(ctx context.Context, c config) error {
	if c.upstreamURL == "" {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return fmt.Errorf("the stand-in upstream: %w", err)
		}
		server := newHTTPServer(new(standIn).complete)
		defer server.Close()
		go func() { _ = server.Serve(listener) }() // if it fails, so does each request to it
		c.upstreamURL = "http://" + listener.Addr().String() + "/complete"
	}
	forSSE, err := net.Listen("tcp", c.sseAddress)
	if err != nil {
		return fmt.Errorf("-sse: %w", err)
	}
	defer forSSE.Close()
	forGRPC, err := net.Listen("tcp", c.grpcAddress)
	if err != nil {
		return fmt.Errorf("-grpc: %w", err)
	}
	slog.Info("listening", "sse", forSSE.Addr(), "grpc", forGRPC.Addr())
	return serve(ctx, newRelay(upstream{http.DefaultClient, c.upstreamURL}, c.limits), forSSE, forGRPC)
}

// serve runs until ctx ends or a listener fails, and then lets the answers under way finish.
func serve(ctx context.Context, r *relay, forSSE, forGRPC net.Listener) error {
	sseServer, grpcServer := newHTTPServer(r.serveSSE), newGRPCServer(r)
	servers, ctx := errgroup.WithContext(ctx)
	servers.Go(func() error { return unlessStopped(ctx, sseServer.Serve(forSSE)) })
	servers.Go(func() error { return unlessStopped(ctx, grpcServer.Serve(forGRPC)) })
	<-ctx.Done()

	// Whatever outlasts the limit for an answer is a client that stalls.
	defer time.AfterFunc(r.answer, func() {
		sseServer.Close()
		grpcServer.Stop()
	}).Stop()
	servers.Go(func() error { return sseServer.Shutdown(context.WithoutCancel(ctx)) })
	grpcServer.GracefulStop()
	return servers.Wait()
}

func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
