// Package fleet tests a broker with several processes that share one job. Each is the test
// binary, which runs [Work] over the numbers below [Total] and writes down what it does.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/millrace-go/millrace/delivery"
	"github.com/millrace-go/millrace/mono"
)

// Total is the number of messages, and Keys that of their keys.
const (
	Total = 100_000
	Keys  = 1000
)

const (
	// The test binary is a worker if addressVariable is set. With hangsVariable too, it
	// writes hangAfter numbers or a few more, and never finishes the last batch.
	addressVariable = "MILLRACE_TEST_WORKER_OF"
	hangsVariable   = "MILLRACE_TEST_WORKER_HANGS"
	hangAfter       = 2000
)

// What a worker writes before a number.
const (
	stored = 's'
	buried = 'd'
	hung   = 'h'
)

// fate returns what must be written of a number, or 0 if it is filtered.
func fate(n int) byte {
	switch {
	case n%10 == 3:
		return 0
	case n%997 == 0:
		return buried
	}
	return stored
}

// Bury is the worker's handler of dead letters.
func Bury(n int) error {
	_, err := fmt.Printf("%c%d\n", buried, n)
	return err
}

// Work runs the job, and drains when standard input closes. The calls for some numbers
// fail once, and those for others always fail with poison.
func Work(numbers delivery.Flow[int], poison error) error {
	stop, drain := context.WithCancel(context.Background())
	go func() {
		defer drain()
		_, _ = io.Copy(io.Discard, os.Stdin)
	}()
	call := func(ctx context.Context, n int) (int, error) {
		flaky := n%13 == 0
		return mono.FromFunc(func(context.Context) (int, error) {
			if fate(n) == buried {
				return 0, poison
			}
			if flaky {
				flaky = false
				return 0, errors.New("try again")
			}
			return n, nil
		}).Retry(2).Block(ctx)
	}
	written := 0
	write := func(batch []int) error {
		var lines []byte
		for _, n := range batch {
			lines = append(strconv.AppendInt(append(lines, stored), int64(n), 10), '\n')
		}
		_, err := os.Stdout.Write(lines)
		if written += len(batch); written >= hangAfter && os.Getenv(hangsVariable) != "" {
			fmt.Printf("%c0\n", hung)
			<-stop.Done()
		}
		return err
	}
	return numbers.
		DrainOn(stop).
		Filter(func(n int) bool { return fate(n) != 0 }).
		MapAsyncByKey(func(n int) int { return n % Keys }, call, 32).
		BufferTimeout(200, 20*time.Millisecond).
		ForEach(context.Background(), write)
}
