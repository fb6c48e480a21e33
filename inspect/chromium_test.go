//go:build browser

package inspect_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const patience = time.Minute

// A browser is a headless Chromium with one tab, driven over the DevTools protocol.
type browser struct {
	commands, answers *os.File
	reader            *bufio.Reader
	session           string
	sent              int
}

// newBrowser starts chromium, or what $CHROMIUM names.
func newBrowser(t *testing.T) *browser {
	flags := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--remote-debugging-pipe", "--user-data-dir=" + t.TempDir(),
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	in, commands, err := os.Pipe()
	require.NoError(t, err)
	answers, out, err := os.Pipe()
	require.NoError(t, err)
	process := exec.Command(cmp.Or(os.Getenv("CHROMIUM"), "chromium"), flags...) //nolint:noctx // it ends when its pipe is closed
	process.ExtraFiles = []*os.File{in, out}
	process.Stderr = io.Discard // so that Wait also waits for its children
	require.NoError(t, process.Start())
	in.Close()
	out.Close()
	t.Cleanup(func() {
		commands.Close()
		_ = process.Wait()
		answers.Close()
	})

	b := &browser{commands: commands, answers: answers, reader: bufio.NewReader(answers)}
	target := b.call[struct{ TargetID string }](t, "Target.createTarget", params{"url": "about:blank"})
	b.session = b.call[struct{ SessionID string }](t, "Target.attachToTarget", params{"targetId": target.TargetID, "flatten": true}).SessionID
	return b
}

type params = map[string]any

func (b *browser) call[R any](t *testing.T, method string, arguments params) (result R) {
	t.Helper()
	b.sent++
	command := params{"id": b.sent, "method": method, "params": arguments}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	encoded, err := json.Marshal(command)
	require.NoError(t, err)
	_, err = b.commands.Write(append(encoded, 0))
	require.NoError(t, err)
	require.NoError(t, b.answers.SetReadDeadline(time.Now().Add(2*patience)))
	for {
		message, err := b.reader.ReadBytes(0)
		require.NoError(t, err, method)
		var answer struct {
			ID            int
			Result, Error json.RawMessage
		}
		require.NoError(t, json.Unmarshal(message[:len(message)-1], &answer))
		if answer.ID == b.sent {
			require.Empty(t, string(answer.Error), method)
			require.NoError(t, json.Unmarshal(answer.Result, &result))
			return result
		}
	}
}

// eval returns the value of a JavaScript expression, or of its promise. $ and $$ select nodes.
func (b *browser) eval[R any](t *testing.T, expression string) R {
	t.Helper()
	const prelude = `const $ = s => document.querySelector(s), $$ = s => [...document.querySelectorAll(s)];`
	answer := b.call[struct {
		Result           struct{ Value R }
		ExceptionDetails json.RawMessage
	}](t, "Runtime.evaluate", params{"expression": "{" + prelude + expression + "}", "awaitPromise": true, "returnByValue": true})
	require.Empty(t, string(answer.ExceptionDetails), expression)
	return answer.Result.Value
}

// await returns once the condition holds in the page.
func (b *browser) await(t *testing.T, condition string) {
	t.Helper()
	b.eval[bool](t, fmt.Sprintf(`new Promise((resolve, reject) => {
		setTimeout(() => reject(new Error(document.body.innerText)), %d);
		const check = () => (%s) ? resolve(true) : setTimeout(check, 20);
		check();
	})`, patience.Milliseconds(), condition))
}

func (b *browser) text(t *testing.T, selector string) string {
	t.Helper()
	return b.eval[string](t, fmt.Sprintf(`$$(%q).map(node => node.innerText).join("\n")`, selector))
}

func (b *browser) emulate(t *testing.T, width, height int, scheme string) {
	b.call[struct{}](t, "Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
	b.call[struct{}](t, "Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}})
}
