// Orders is an HTTP service that keeps answering while one of its dependencies
// is slow or down. See README.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	streamctx "github.com/millrace-go/millrace/context"
)

type config struct {
	address   string
	adminPort int
	database  string
}

func main() {
	var c config
	flag.StringVar(&c.address, "listen", "127.0.0.1:8080", "the `address` of the service")
	flag.IntVar(&c.adminPort, "admin-port", 8081, "the `port` of the admin pages, on 127.0.0.1")
	flag.StringVar(&c.database, "database", "", "a PostgreSQL `URL`; by default a temporary SQLite file")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "unexpected argument %q\n", flag.Arg(0))
		flag.Usage()
		os.Exit(2)
	}

	slog.SetDefault(slog.New(streamctx.NewLogHandler(slog.NewJSONHandler(os.Stderr, nil), traceID)))
	ctx, stop := signal.NotifyContext(traceID.With(context.Background(), "main"), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := run(ctx, c); err != nil {
		slog.ErrorContext(ctx, "failed", "error", err)
		os.Exit(1)
	}
	slog.InfoContext(ctx, "stopped")
}

// run serves until ctx ends. Its parts stop in reverse order, so a request in
// flight still has its gateways and its database.
func run(ctx context.Context, c config) error {
	store, err := openStore(ctx, c.database)
	if err != nil {
		return fmt.Errorf("database: %w", err)
	}
	defer store.close()

	standIns := newStandIns()
	outside, err := serve(ctx, "127.0.0.1:0", standIns)
	if err != nil {
		return fmt.Errorf("stand-in gateways: %w", err)
	}
	defer outside.Close()

	service := newService(store, outside.url)
	defer service.close()

	observers, err := newObservers(service)
	if err != nil {
		return fmt.Errorf("metrics: %w", err)
	}
	defer observers.Close()

	admin, err := serve(ctx, fmt.Sprintf("127.0.0.1:%d", c.adminPort), adminRoutes(service, standIns, observers))
	if err != nil {
		return fmt.Errorf("-admin-port: %w", err)
	}
	defer admin.Close()

	public, err := serve(observers.watch(ctx), c.address, publicRoutes(service))
	if err != nil {
		return fmt.Errorf("-listen: %w", err)
	}
	slog.InfoContext(ctx, "listening", "url", public.url, "admin", admin.url)

	select {
	case <-ctx.Done():
	case err = <-public.failed:
	}
	slog.InfoContext(ctx, "draining")
	return errors.Join(err, public.drain())
}
