package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"
)

// drainLimit is above requestLimit, so a drain cuts no request short.
const drainLimit = 15 * time.Second

// A server is an http.Server that is already listening.
type server struct {
	*http.Server
	url    string
	failed <-chan error
}

// serve gives requests the values of ctx, but not its end: they are drained.
func serve(ctx context.Context, address string, handler http.Handler) (*server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	failed := make(chan error, 1)
	s := &server{url: "http://" + listener.Addr().String(), failed: failed, Server: &http.Server{
		Handler:           handler,
		BaseContext:       func(net.Listener) context.Context { return context.WithoutCancel(ctx) },
		ReadHeaderTimeout: 5 * time.Second,
		IdleTimeout:       time.Minute,
	}}
	go func() { failed <- s.Serve(listener) }()
	return s, nil
}

// drain stops accepting requests, and waits for those in flight.
func (s *server) drain() error {
	ctx, cancel := context.WithTimeout(context.Background(), drainLimit)
	defer cancel()
	if err := s.Shutdown(ctx); err != nil {
		return fmt.Errorf("requests were still running after %v: %w", drainLimit, err)
	}
	return nil
}
