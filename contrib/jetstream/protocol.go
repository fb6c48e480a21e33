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

// isPullOrAck reports whether text names a subject that this package sends to for the consumer.
func (a address) isPullOrAck(text string) bool {
	return strings.Contains(text, strconv.Quote(a.nextSubject())) ||
		strings.Contains(text, `"$JS.ACK.`) && strings.Contains(text, "."+a.stream+"."+a.name+".")
}

const (
	// The server writes a pull's messages as fast as it can read them, and cuts off
	// a client that falls 64 MiB behind. A few pulls of mostPullBytes stay below that.
	mostPullBytes   = 8 << 20
	mostQueuedBytes = 32 << 20
	// A pull that meets its limit to the byte ends with no notice, and so counts as
	// lost. With a limit below leastPullBytes that would be common.
	leastPullBytes = 1 << 20
)

// pullRequest takes a maxBytes of 0 for no limit.
func pullRequest(size, maxBytes int, expiry time.Duration) []byte {
	request := fmt.Appendf(nil, `{"batch":%d,"expires":%d`, size, expiry.Nanoseconds())
	if maxBytes > 0 {
		request = fmt.Appendf(request, `,"max_bytes":%d`, maxBytes)
	}
	return append(request, '}')
}

var (
	// errInterrupted means that the server may have dropped pulls, and may take a later one.
	errInterrupted = errors.New("the pull was interrupted")
	// errCrowded means that the server has refused one pull, and kept the others.
	errCrowded = errors.New("the consumer has no room for another pull")
)

// A remainder is what was left of a pull when it ended.
type remainder struct {
	messages    int
	tooFewBytes int // if the next message did not fit
}

// readStatus interprets the server's notice that a pull has ended.
func readStatus(header nats.Header) (left remainder, err error) {
	code, description := header.Get("Status"), header.Get("Description")
	switch {
	case description == "Exceeded MaxWaiting":
		return left, errCrowded
	case code == "503", description == "Consumer Deleted", description == "Server Shutdown", description == "Leadership Change",
		description == "Consumer is push based": // which one that is stopping says too
		return left, errInterrupted
	case description == "Message Size Exceeds MaxBytes":
		left.tooFewBytes, _ = strconv.Atoi(header.Get("Nats-Pending-Bytes"))
		fallthrough
	case code == "408", description == "Batch Completed":
		if left.messages, err = strconv.Atoi(header.Get("Nats-Pending-Messages")); err != nil {
			return left, errInterrupted
		}
		return left, nil
	}
	return left, fmt.Errorf("the server refused a pull: %s %s", code, description)
}
