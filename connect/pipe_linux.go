package connect

import (
	"cmp"
	"context"
	"io"
	"os"
	"syscall"
	"time"
	"unsafe"
)

// openPipe waits for a writer in Go's poller, since a blocking open cannot be cancelled.
// It must wait: until a writer has come, a Read would report the end.
func openPipe(ctx context.Context, name string) (io.ReadCloser, error) {
	pipe, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	raw, err := pipe.SyscallConn()
	if err == nil {
		stop := context.AfterFunc(ctx, func() { _ = pipe.SetReadDeadline(time.Now()) })
		err = raw.Read(isReadable)
		stop()
	}
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		pipe.Close()
		return nil, err
	}
	return pipe, nil
}

// isReadable reports whether a pipe has data, or a writer has come and gone.
func isReadable(fd uintptr) bool {
	const pollIn = 1
	request := struct {
		fd          int32
		wanted, got int16
	}{fd: int32(fd), wanted: pollIn}
	for {
		var noWait syscall.Timespec
		_, _, errno := syscall.Syscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&request)), 1, uintptr(unsafe.Pointer(&noWait)), 0, 0, 0)
		if errno != syscall.EINTR {
			return request.got != 0
		}
	}
}
