//go:build !linux

package connect

import (
	"context"
	"io"
	"os"
)

// openPipe leaves the call of Open behind when ctx ends, since Go cannot poll a named pipe
// on every system. The pipe is closed once that call returns.
func openPipe(ctx context.Context, name string) (io.ReadCloser, error) {
	var pipe *os.File
	opened := make(chan error)
	go func() {
		var err error
		pipe, err = os.Open(name)
		if send(ctx, opened, err) != nil && err == nil {
			pipe.Close()
		}
	}()
	select {
	case err := <-opened:
		return pipe, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
