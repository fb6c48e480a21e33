package jetstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"
)

// This package sends its own pull requests. The client's iterators cannot follow a
// demand that changes, and its Fetch drops the messages still on their way when it
// is cancelled or takes too long, which leaves them stuck until AckWait.

// An address names a consumer.
type address struct {
	js           natsjs.JetStream
	stream, name string
}

func (a address) lookUp(ctx context.Context) (natsjs.Consumer, error) {
	return a.js.Consumer(ctx, a.stream, a.name)
}

func (a address) blame(err error) error {
	return fmt.Errorf("jetstream: consumer %q of stream %q: %w", a.name, a.stream, err)
}

func (a address) nextSubject() string {
	options := a.js.Options()
	prefix := cmp.Or(options.APIPrefix, natsjs.DefaultAPIPrefix)
	if options.Domain != "" {
		prefix = "$JS." + options.Domain + ".API"
	}
	return strings.TrimSuffix(prefix, ".") + ".CONSUMER.MSG.NEXT." + a.stream + "." + a.name
}

func pullRequest(size int, expiry time.Duration) []byte {
	return fmt.Appendf(nil, `{"batch":%d,"expires":%d}`, size, expiry.Nanoseconds())
}

// errInterrupted means that the server has dropped a pull, and may take a later one.
var errInterrupted = errors.New("the pull was interrupted")

// readStatus interprets the server's notice that a pull has ended early: either it
// expired with some messages unsent, or it failed.
func readStatus(header nats.Header) (unsent int, err error) {
	code, description := header.Get("Status"), header.Get("Description")
	switch {
	case code == "503", description == "Consumer Deleted", description == "Server Shutdown",
		description == "Leadership Change", description == "Exceeded MaxWaiting":
		return 0, errInterrupted
	case code == "408":
		if unsent, err = strconv.Atoi(header.Get("Nats-Pending-Messages")); err != nil {
			return 0, errInterrupted
		}
		return unsent, nil
	}
	return 0, fmt.Errorf("the server refused a pull: %s %s", code, description)
}
