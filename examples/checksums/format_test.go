package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFormatEscapesAsSha256sumDoes(t *testing.T) {
	for path, want := range map[string]string{
		"a b\tc": "0aff  a b\tc",
		`a\b`:    `\0aff  a\\b`,
		"a\nb":   `\0aff  a\nb`,
		"a\rb":   `\0aff  a\rb`,
	} {
		assert.Equal(t, want+"\n", format(file{path: path, sum: []byte{0x0a, 0xff}}).text)
	}
}
