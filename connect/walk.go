package connect

import (
	"context"
	"io/fs"

	"github.com/millrace-go/millrace/flux"
)

// An Entry is a file or a directory, with the path that opens it in its [fs.FS].
type Entry struct {
	Path string
	fs.DirEntry
}

// A WalkOption changes what [Walk] visits.
type WalkOption func(*walkSettings)

type walkSettings struct {
	prune        func(Entry) bool
	onUnreadable func(context.Context, error) error
}

// Prune leaves out each directory for which skip is true, and all that is in it.
func Prune(skip func(dir Entry) bool) WalkOption { return func(s *walkSettings) { s.prune = skip } }

// OnUnreadable gives handle the error of each directory that cannot be read. If it
// returns nil or millrace.ErrSkip the walk goes on; any other error fails the stream.
func OnUnreadable(handle func(ctx context.Context, err error) error) WalkOption {
	return func(s *walkSettings) { s.onUnreadable = handle }
}

// Walk sends root and everything below it, in the order of [fs.WalkDir], and like
// it follows no symbolic link below root. It lists a directory only when an entry
// of it is wanted, and holds the listings of the directories that it is in.
func Walk(fsys fs.FS, root string, options ...WalkOption) flux.Flux[Entry] {
	settings, check := configure("Walk", walkSettings{func(Entry) bool { return false }, func(_ context.Context, err error) error { return err }}, options)
	check = check.NotNil("fsys", fsys).
		That(fs.ValidPath(root), "root", root, `"." or a relative path with slashes, as fs.ValidPath accepts`).
		Given("Prune", settings.prune != nil).Given("OnUnreadable", settings.onUnreadable != nil)
	return source(check, func(ctx context.Context, emit func(Entry) bool) error {
		return fs.WalkDir(fsys, root, func(path string, found fs.DirEntry, err error) error {
			entry := Entry{path, found}
			switch {
			case found == nil: // there is no root
				return err
			case err != nil:
				return unlessSkip(settings.onUnreadable(ctx, err))
			case found.IsDir() && settings.prune(entry):
				return fs.SkipDir
			case !emit(entry):
				return fs.SkipAll
			}
			return nil
		})
	})
}
