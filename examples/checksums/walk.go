package main

import (
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
)

// entriesPerRead bounds what is held of a directory, however large it is.
const entriesPerRead = 256

// walk yields the regular files below root, and the directories that it could
// not read. Like find, it follows no symbolic link and keeps root's spelling.
// filepath.WalkDir would clean the paths and load each directory whole.
func walk(root string) iter.Seq[file] {
	return func(yield func(file) bool) {
		info, err := os.Lstat(root)
		if err != nil {
			yield(file{err: err})
			return
		}
		visit(root, info.Mode(), yield)
	}
}

func visit(path string, mode fs.FileMode, yield func(file) bool) (more bool) {
	switch {
	case mode.IsRegular():
		return yield(file{path: path})
	case mode.IsDir():
		return visitEntries(path, yield)
	}
	return true
}

func visitEntries(path string, yield func(file) bool) (more bool) {
	dir, err := os.Open(path)
	if err != nil {
		return yield(file{err: err})
	}
	defer dir.Close()
	if !os.IsPathSeparator(path[len(path)-1]) {
		path += string(os.PathSeparator)
	}
	for {
		entries, err := dir.ReadDir(entriesPerRead)
		for _, entry := range entries {
			if !visit(path+entry.Name(), entry.Type(), yield) {
				return false
			}
		}
		if err != nil {
			return errors.Is(err, io.EOF) || yield(file{err: err})
		}
	}
}
