// Checksums prints the SHA-256 of every regular file below a directory, 16
// files at a time. Its lines are, in any order, those of
//
//	find DIR -type f -exec sha256sum {} +
//
// It names what it cannot read on stderr, goes on, and exits with status 1.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130 // as shells report SIGINT
)

// checksums holds the same memory for a tree of any size: the walk goes on
// only as fast as the lines are taken.
func checksums(dir string) flux.Flux[line] {
	return flux.FromSeq(walk(dir)).
		SubscribeOn(schedulers.BoundedElastic()).
		FlatMap(func(f file) mono.Mono[file] {
			return mono.FromFunc(f.hashed).SubscribeOn(schedulers.BoundedElastic())
		}, 16).
		PublishOn(schedulers.Parallel()).
		Map(format)
}

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) (status int) {
	if len(args) != 1 {
		fmt.Fprintln(os.Stderr, "usage: checksums DIR")
		return exitUsage
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C kills, should a read or a write hang

	out := newConsole(os.Stdout, os.Stderr)
	err := checksums(args[0]).ForEach(ctx, out.print)
	out.summarize()

	switch {
	case ctx.Err() != nil:
		return exitInterrupted
	case err != nil:
		fmt.Fprint(os.Stderr, complaint(err))
		return exitFailure
	case out.failures > 0:
		return exitFailure
	}
	return 0
}
