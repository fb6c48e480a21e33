package main

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestConversations(t *testing.T) {
	// A line that starts with > is a command; the others are the signals to expect.
	for name, conversation := range map[string][]string{
		"elements":      {"> create 1 2 Range", "> subscribe 2 1", "subscribed 2", "> request 2 5", "next 2 0", "next 2 1", "complete 2"},
		"failure":       {"> create 1 -1 Mono", "> subscribe 2 1", "subscribed 2", `error 2 "planned failure"`},
		"bad request":   {"> create 1 2 Range", "> subscribe 2 1", "subscribed 2", "> request 2 0", "invalid 2 "},
		"nil":           {"> create 1 2 Range", "> subscribe-nil 2 1", "panicked 2"},
		"late elements": {"> create 1 2 IgnoresCancel", "> subscribe 2 1", "subscribed 2", "> cancel 2 0", "> request 2 1", "next 2 0"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { converse(t, conversation) })
		})
	}
}

func converse(t *testing.T, conversation []string) {
	commandsIn, commands := io.Pipe()
	signalsIn, signalsOut := io.Pipe()
	defer commands.Close()
	defer signalsIn.Close()
	go func() { assert.NoError(t, serve(t.Context(), commandsIn, signalsOut)) }()
	signals := bufio.NewScanner(signalsIn)
	for _, line := range conversation {
		if command, ok := strings.CutPrefix(line, "> "); ok {
			_, err := fmt.Fprintln(commands, command)
			require.NoError(t, err)
			continue
		}
		require.True(t, signals.Scan())
		require.Contains(t, signals.Text(), line)
	}
}

func TestBadCommandsStopTheBridge(t *testing.T) {
	for _, command := range []string{"dance 1 1", "create 1 1 Nothing", "subscribe 1 9", "request 9 1", "request x"} {
		assert.ErrorContains(t, serve(t.Context(), strings.NewReader(command), io.Discard), command)
	}
}
