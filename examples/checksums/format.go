package main

import (
	"fmt"
	"strings"
)

// A line is what there is to say about one file.
type line struct {
	text   string
	size   int64
	failed bool
}

var escaper = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`)

// format writes as GNU sha256sum does: a backslash opens a line whose name has escapes.
func format(f file) line {
	if f.err != nil {
		return line{text: complaint(f.err), failed: true}
	}
	marker, name := "", escaper.Replace(f.path)
	if name != f.path {
		marker = `\`
	}
	return line{text: fmt.Sprintf("%s%x  %s\n", marker, f.sum, name), size: f.size}
}

func complaint(err error) string { return "checksums: " + escaper.Replace(err.Error()) + "\n" }
