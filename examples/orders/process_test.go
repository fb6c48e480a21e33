//go:build unix

package main

import (
	"bufio"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The tests run the real program: this binary again, told to be the service.
const beTheService = "ORDERS_TEST_SERVICE"

func TestMain(m *testing.M) {
	if os.Getenv(beTheService) != "" {
		main()
		return
	}
	m.Run()
}

type logLine struct{ Msg, Trace, Driver, Gateway, URL, Admin string }

type process struct {
	t          testing.TB
	url, admin string
	client     *http.Client
	signal     func()
	wait       func() []logLine // returns the log, once the process has ended
}

func command(t testing.TB, args ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], append([]string{"-listen=127.0.0.1:0", "-admin-port=0"}, args...)...)
	cmd.Env = append(os.Environ(), beTheService+"=1", "GORACE=atexit_sleep_ms=0", "TMPDIR="+t.TempDir())
	return cmd
}

// testDatabase returns the URL of an empty PostgreSQL schema, or none for SQLite.
func testDatabase(t testing.TB) (databaseURL, driver string) {
	server := os.Getenv("ORDERS_TEST_POSTGRES")
	if server == "" {
		return "", "sqlite"
	}
	db, err := sql.Open("pgx", server)
	require.NoError(t, err)
	schema := "test_" + strings.ToLower(rand.Text())
	_, err = db.Exec("CREATE SCHEMA " + schema)
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := db.Exec("DROP SCHEMA " + schema + " CASCADE")
		assert.NoError(t, err)
		db.Close()
	})
	address, err := url.Parse(server)
	require.NoError(t, err)
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address.String(), "pgx"
}

// start runs the service until the test ends, and then checks that it stopped
// cleanly and that every line of its log had a trace id.
func start(t testing.TB) *process {
	database, driver := testDatabase(t)
	cmd := command(t, "-database="+database)
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())

	var log []logLine
	listening, ended := make(chan logLine, 1), make(chan struct{})
	go func() {
		defer close(ended)
		defer close(listening)
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			var line logLine
			assert.NoError(t, json.Unmarshal(lines.Bytes(), &line), lines.Text())
			assert.NotEmpty(t, line.Trace, lines.Text())
			assert.NotEqual(t, "failed", line.Msg, lines.Text())
			if log = append(log, line); line.Msg == "listening" {
				assert.Equal(t, driver, log[0].Driver)
				listening <- line
			}
		}
	}()

	p := &process{t: t, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}, Timeout: 30 * time.Second}}
	p.signal = sync.OnceFunc(func() {
		p.client.CloseIdleConnections() // a drain waits 5 s for a connection that has sent nothing
		assert.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	})
	p.wait = sync.OnceValue(func() []logLine {
		p.signal()
		<-ended
		assert.NoError(t, cmd.Wait())
		return log
	})
	t.Cleanup(func() { p.wait() })
	line, ok := <-listening
	require.True(t, ok, "the service did not start")
	p.url, p.admin = line.URL, line.Admin
	return p
}

type answer struct {
	code   int // 0 if there was no answer
	body   string
	header http.Header
}

func (p *process) send(method, address, trace string) answer {
	request, err := http.NewRequest(method, address, nil)
	if err != nil {
		return answer{body: err.Error()}
	}
	request.Header.Set(traceHeader, trace)
	response, err := p.client.Do(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	assert.NoError(p.t, err)
	return answer{response.StatusCode, string(body), response.Header}
}

func (p *process) get(path string) answer  { return p.send(http.MethodGet, p.url+path, "") }
func (p *process) post(path string) answer { return p.send(http.MethodPost, p.url+path, "") }

func (p *process) setGateway(setting string) {
	require.Equal(p.t, http.StatusOK, p.send(http.MethodPut, p.admin+"/gateways/"+setting, "").code)
}

func (p *process) stats() (s stats) {
	assert.NoError(p.t, json.Unmarshal([]byte(p.send(http.MethodGet, p.admin+"/stats", "").body), &s))
	return s
}

func (p *process) await(guard string, reached func(inUse int, admitted int64) bool) {
	require.Eventually(p.t, func() bool {
		s := p.stats().Guards[guard]
		return reached(s.InUse, s.Admitted)
	}, 20*time.Second, 2*time.Millisecond)
}
