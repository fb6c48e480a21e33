package main

import (
	"context"
	"crypto/sha256"
	"io"
	"os"
)

// A file carries its own failure, because an error of the stream would stop
// the other files too.
type file struct {
	path string
	size int64
	sum  []byte
	err  error
}

// hashed returns f with its size and sum. It fails only when ctx ends.
func (f file) hashed(ctx context.Context) (file, error) {
	if f.err == nil {
		f.sum, f.size, f.err = sha256Of(ctx, f.path)
	}
	return f, context.Cause(ctx)
}

func sha256Of(ctx context.Context, path string) (sum []byte, size int64, err error) {
	content, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer content.Close()
	// Closing the file ends the copy, however much of it is left.
	stop := context.AfterFunc(ctx, func() { content.Close() })
	defer stop()

	hash := sha256.New()
	size, err = io.Copy(hash, content)
	return hash.Sum(nil), size, err
}
