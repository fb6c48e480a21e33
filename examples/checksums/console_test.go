package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestProgressIsRedrawnAtIntervals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stdout, screen strings.Builder
		c := console{stdout: &stdout, stderr: &screen, terminal: true, started: time.Now()}
		for range 3 {
			require.NoError(t, c.print(line{text: "sum\n", size: 1e6}))
			time.Sleep(redrawInterval / 2)
		}
		c.summarize()
		assert.Equal(t, "sum\nsum\nsum\n", stdout.String())
		assert.Equal(t, []string{
			"",
			"1 hashed, 0 unreadable, 1.0 MB",
			"3 hashed, 0 unreadable, 3.0 MB",
			"3 hashed, 0 unreadable, 3.0 MB in 150ms\n",
		}, strings.Split(screen.String(), eraseLine))
	})
}

func TestProgressMakesWayForLinesOnTheSameTerminal(t *testing.T) {
	var screen strings.Builder
	c := console{stdout: &screen, stderr: &screen, terminal: true, shared: true}
	for _, l := range []line{{text: "first\n"}, {text: "denied\n", failed: true}, {text: "last\n"}} {
		require.NoError(t, c.print(l))
	}
	assert.Equal(t, []string{
		"first\n", "1 hashed, 0 unreadable, 0.0 MB",
		"denied\n", "1 hashed, 1 unreadable, 0.0 MB",
		"last\n", "2 hashed, 1 unreadable, 0.0 MB",
	}, strings.Split(screen.String(), eraseLine))
}
