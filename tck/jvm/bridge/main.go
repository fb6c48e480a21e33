// Command bridge serves Millrace's publishers to the Java TCK over standard
// input and output. It takes one command a line:
//
//	create PUBLISHER ELEMENTS NAME    a negative length makes one that fails
//	subscribe ID PUBLISHER
//	subscribe-nil ID PUBLISHER        answered by "panicked ID" or "returned ID"
//	request ID N
//	cancel ID 0
//
// and writes one signal a line:
//
//	subscribed ID
//	next ID ELEMENT
//	complete ID
//	invalid ID MESSAGE                an error that wraps ErrInvalidRequest
//	error ID MESSAGE
package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/millrace-go/millrace"
)

func main() {
	if err := serve(context.Background(), os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

type server struct {
	signals    *log.Logger // writes whole lines, from any goroutine
	publishers map[int64]millrace.Publisher[int]
	links      map[int64]*link
}

func serve(ctx context.Context, commands io.Reader, signals io.Writer) error {
	s := server{log.New(signals, "", 0), map[int64]millrace.Publisher[int]{}, map[int64]*link{}}
	lines := bufio.NewScanner(commands)
	for lines.Scan() {
		if err := s.obey(ctx, lines.Text()); err != nil {
			return fmt.Errorf("bridge: %q: %w", lines.Text(), err)
		}
	}
	return lines.Err()
}

// obey never waits for a signal to be written: the other side may be busy
// writing commands, and both pipes would fill.
func (s server) obey(ctx context.Context, line string) error {
	var verb, name string
	var id, argument int64
	if n, err := fmt.Sscan(line, &verb, &id, &argument, &name); n < 3 {
		return err
	}
	create, publisher, l := publishers[name], s.publishers[argument], s.links[id]
	switch {
	case verb == "create" && create != nil:
		s.publishers[id] = create(int(argument))
	case verb == "subscribe" && publisher != nil:
		l = &link{id: id, signals: s.signals}
		s.links[id] = l
		go publisher.Subscribe(ctx, l)
	case verb == "subscribe-nil" && publisher != nil:
		go func() { s.signals.Println(subscribeNil(ctx, publisher), id) }()
	case verb == "request" && l != nil:
		l.request(argument)
	case verb == "cancel" && l != nil:
		l.subscription().Cancel()
	default:
		return millrace.ErrInvalidArgument
	}
	return nil
}

func subscribeNil(ctx context.Context, publisher millrace.Publisher[int]) (answer string) {
	defer func() {
		if recover() != nil {
			answer = "panicked"
		}
	}()
	publisher.Subscribe(ctx, nil)
	return "returned"
}
