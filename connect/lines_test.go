package connect_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/schedulers"
)

func requireLine(t *testing.T, err error, number int64) connect.Line {
	t.Helper()
	var bad *connect.LineError
	require.ErrorAs(t, err, &bad)
	assert.Equal(t, number, bad.Number)
	assert.ErrorContains(t, err, fmt.Sprintf("line %d:", number))
	return bad.Line
}

func TestLineEndingsReadAlike(t *testing.T) {
	for input, want := range map[string][]string{
		"a\n\nb\n": {"a", "", "b"}, "a\r\n\r\nb\r\n": {"a", "", "b"}, "a\n\r\nb": {"a", "", "b"},
		"\uFEFFa\n\uFEFFb": {"a", "\uFEFFb"}, "a\rb\n": {"a\rb"}, "\n": {""}, "": nil, "\uFEFF": nil,
	} {
		got, err := connect.Lines(connect.Reader(iotest.OneByteReader(strings.NewReader(input)))).ToSlice(strict(t))
		assert.NoError(t, err)
		assert.Equal(t, want, got, "%q", input)
	}
}

func TestLinesAroundTheLimitAndTheBuffer(t *testing.T) {
	nearEdges := rapid.OneOf(rapid.IntRange(1, 4), rapid.IntRange(1<<16-3, 1<<16+2), rapid.IntRange(1<<17-3, 1<<17+2))
	rapid.Check(t, func(r *rapid.T) {
		limit, ending := nearEdges.Draw(r, "limit"), rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(r, "ending")
		var lines []string
		var want, got []int64 // the length of each line, or minus its number
		for i, size := range rapid.SliceOfN(nearEdges, 1, 4).Draw(r, "sizes") {
			lines = append(lines, strings.Repeat("x", size))
			if size > limit {
				size = -(i + 1)
			}
			want = append(want, int64(size))
		}
		input := strings.Join(lines, ending) + rapid.SampledFrom([]string{"", ending}).Draw(r, "last")
		require.NoError(r, connect.Lines(text(input), connect.MaxLineBytes(limit), connect.OnBadLine(func(_ context.Context, bad *connect.LineError) error {
			got = append(got, -bad.Number)
			return nil
		})).ForEach(t.Context(), func(line string) error {
			got = append(got, int64(len(line)))
			return nil
		}))
		require.Equal(r, want, got)
	})
}

func TestLinesOfMegabytesWorkUpToTheLimit(t *testing.T) {
	longest := strings.Repeat("x", connect.DefaultMaxLineBytes)
	in := &spy{Reader: strings.NewReader(longest + "\r\n" + longest + longest)}
	got, err := connect.Lines(connect.Reader(in)).Map(func(s string) int { return len(s) }).ToSlice(strict(t))
	assert.Equal(t, []int{len(longest)}, got)
	requireLine(t, err, 2)
	assert.ErrorIs(t, err, connect.ErrLineTooLong)
	assert.Less(t, in.read.Load(), int64(2*len(longest)+1<<18), "it should give up at the limit")
}

func TestAFailedReadSendsNoPartialLine(t *testing.T) {
	lost := fmt.Errorf("connection lost: %w", io.EOF)
	broken := func() connect.Input {
		return connect.Reader(io.MultiReader(strings.NewReader("12\n34"), iotest.ErrReader(lost)))
	}
	got, err := connect.JSONLines[int](broken(), connect.OnBadLine(func(context.Context, *connect.LineError) error { return nil })).ToSlice(strict(t))
	assert.Equal(t, []int{12}, got)
	requireLine(t, err, 2)
	assert.ErrorIs(t, err, lost)

	_, err = connect.Chunks(broken(), 8).ToSlice(strict(t))
	assert.ErrorIs(t, err, lost)
}

func TestBadJSONNamesItsLine(t *testing.T) {
	for _, line := range []string{`{`, `"a" "b"`, `7`, "\"\xff\""} {
		got, err := connect.JSONLines[string](text("\"ok\"\n \n" + line + "\n\"never\"")).ToSlice(strict(t))
		assert.Equal(t, []string{"ok"}, got)
		assert.Equal(t, line, requireLine(t, err, 3).Text)
	}
}

func TestOnBadLineCanFailTheStream(t *testing.T) {
	_, err := connect.JSONLines[int](text("x"), connect.OnBadLine(func(context.Context, *connect.LineError) error { return errDown })).ToSlice(strict(t))
	assert.ErrorIs(t, err, errDown)
}

func TestInputIsClosedOnceOnEveryEnding(t *testing.T) {
	type numbers = flux.Flux[int]
	for name, test := range map[string]struct {
		input string
		apply func(numbers) numbers
		fails bool
	}{
		"completion": {"1\n2", func(f numbers) numbers { return f }, false},
		"bad line":   {"1\nx", func(f numbers) numbers { return f }, true},
		"cancel":     {"1\n2", func(f numbers) numbers { return f.Take(1) }, false},
		"panic":      {"1\n2", func(f numbers) numbers { return f.DoOnNext(func(int) { panic(errDown) }) }, true},
	} {
		in := &spy{Reader: strings.NewReader(test.input)}
		_, err := test.apply(connect.JSONLines[int](connect.Reader(in))).ToSlice(strict(t))
		assert.Equal(t, test.fails, err != nil, name)
		assert.EqualValues(t, 1, in.closed.Load(), name)
	}
}

func TestInputErrorsReachTheSubscriber(t *testing.T) {
	_, err := connect.Lines(connect.Reader(&spy{Reader: strings.NewReader("a"), closeErr: errDown})).ToSlice(strict(t))
	assert.ErrorIs(t, err, errDown)

	_, err = connect.Lines(connect.File(filepath.Join(t.TempDir(), "missing"))).ToSlice(strict(t))
	assert.ErrorIs(t, err, fs.ErrNotExist)

	_, err = connect.JSONLines[int](connect.Reader(strings.NewReader("x\n1"))).Retry(1).ToSlice(strict(t))
	assert.ErrorIs(t, err, connect.ErrConsumed)
}

func TestReadingFollowsDemand(t *testing.T) {
	in := &spy{Reader: strings.NewReader(strings.Repeat("line\n", 1<<20))}
	_, err := connect.Lines(connect.Reader(in)).Take(3).ToSlice(strict(t))
	assert.NoError(t, err)
	assert.LessOrEqual(t, in.read.Swap(0), int64(64<<10))

	_, err = connect.Chunks(connect.Reader(in), 10).Take(3).ToSlice(strict(t))
	assert.NoError(t, err)
	assert.EqualValues(t, 30, in.read.Load())
}

// A politePipe answers Close with io.EOF.
type politePipe struct {
	io.Reader
	io.Closer
}

func TestStoppingEndsABlockedRead(t *testing.T) {
	type lines = flux.Flux[string]
	for name, test := range map[string]struct {
		run  func(ctx, soon context.Context, f lines) ([]string, error)
		want error
	}{
		"context": {func(_, soon context.Context, f lines) ([]string, error) { return f.ToSlice(soon) }, context.DeadlineExceeded},
		"timeout": {func(ctx, _ context.Context, f lines) ([]string, error) { return f.Timeout(time.Second).ToSlice(ctx) }, millrace.ErrTimeout},
		"drain":   {func(ctx, soon context.Context, f lines) ([]string, error) { return f.DrainOn(soon).ToSlice(ctx) }, nil},
		"timed batch": {func(ctx, _ context.Context, f lines) ([]string, error) {
			return f.BufferTimeout(10, time.Second).Take(1).ConcatMap(flux.FromSlice[string]).ToSlice(ctx)
		}, nil},
	} {
		for _, polite := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " ", polite), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					r, w := io.Pipe()
					go io.WriteString(w, "whole\nha") //nolint:errcheck // the lines that arrive are checked
					in := connect.Reader(r)
					if polite {
						in = connect.Reader(politePipe{r, w})
					}
					soon, cancel := context.WithTimeout(strict(t), time.Minute)
					defer cancel()
					got, err := test.run(strict(t), soon, connect.Lines(in))
					assert.Equal(t, []string{"whole"}, got)
					assert.ErrorIs(t, err, test.want)
				})
			})
		}
	}
}

func TestASilentSourceHoldsUpNoOtherInAMerge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, scheduler := range []schedulers.Scheduler{schedulers.Immediate(), schedulers.Single()} {
			silent, _ := io.Pipe()
			mute := func(ctx context.Context) *rxObservable {
				return rxDefer(func(ctx context.Context, _ chan<- rxItem) { <-ctx.Done() }, rxWithContext(ctx))
			}
			got, err := flux.Merge(connect.Lines(connect.Reader(silent)), connect.FromRxGo[string](mute), connect.Lines(text("a\nb"))).
				Take(2).SubscribeOn(scheduler).ToSlice(strict(t))
			assert.NoError(t, err)
			assert.Equal(t, []string{"a", "b"}, got)
		}
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestAFailedWriteCancelsTheSource(t *testing.T) {
	made := 0
	err := connect.WriteJSONLines(strict(t), writerFunc(func(p []byte) (int, error) {
		if string(p) == "3\n" {
			return 0, errDown
		}
		return len(p), nil
	}), flux.Range(1, 1000).DoOnNext(func(int) { made++ }))
	requireLine(t, err, 3)
	assert.ErrorIs(t, err, errDown)
	assert.Equal(t, 3, made)
}

func TestWritersKeepOneElementToALine(t *testing.T) {
	var out strings.Builder
	requireLine(t, connect.WriteLines(strict(t), &out, flux.Just("a", "b\nc")), 2)
	requireLine(t, connect.WriteJSONLines(strict(t), &out, flux.Just[any]("b\nc", json.RawMessage("[\n1]"), make(chan int))), 3)
	assert.ErrorIs(t, connect.WriteLines(strict(t), &out, flux.Error[string](errDown)), errDown)
	assert.Equal(t, "a\n\"b\\nc\"\n[1]\n", out.String())
}

func TestUTF16IsReadByEveryReader(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		lines, err := connect.Lines(byteByByte(utf16(t, order, "a\r\n😀Ċ\r\n"))).ToSlice(strict(t))
		assert.NoError(t, err)
		assert.Equal(t, []string{"a", "😀Ċ"}, lines)

		numbers, err := connect.JSONLines[int](text(utf16(t, order, "1\n2"))).ToSlice(strict(t))
		assert.NoError(t, err)
		assert.Equal(t, []int{1, 2}, numbers)
	}
}

func TestLargeIntegersKeepTheirDigits(t *testing.T) {
	for padding := range 20 {
		got, err := connect.JSONLines[map[string]any](text(strings.Repeat(" ", padding) + `{"a":9007199254740993}
			{"a":[-1234567890123456789,9007199254740992,0.10000000000000001,"x",null]}`)).ToSlice(strict(t))
		assert.NoError(t, err)
		assert.Equal(t, []map[string]any{
			{"a": json.Number("9007199254740993")},
			{"a": []any{json.Number("-1234567890123456789"), float64(1 << 53), 0.1, "x", nil}},
		}, got)
	}
}

func TestWhatWriteLinesAcceptsReadsBack(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "\r", "\n", "\uFEFF", "\xFF", "\xFE", "\xEF", "\x00"})
	line := rapid.Map(rapid.SliceOfN(piece, 0, 3), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(r *rapid.T) {
		var file strings.Builder
		lines := rapid.SliceOfN(line, 0, 3).Draw(r, "lines")
		if bad, ok := errors.AsType[*connect.LineError](connect.WriteLines(t.Context(), &file, flux.FromSlice(lines))); ok {
			lines = lines[:bad.Number-1]
		}
		got, err := connect.Lines(text(file.String())).ToSlice(t.Context())
		require.NoError(r, err)
		require.Equal(r, lines, append([]string{}, got...))
	})
}

func TestAFailedWriteLeavesTheRestInTheSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := make(chan connect.Event, 100)
		for range cap(queue) {
			queue <- connect.Event{Data: "a"}
		}
		broken := writerFunc(func(p []byte) (int, error) {
			if len(p) == 0 {
				return 0, nil
			}
			time.Sleep(time.Millisecond) // time passes once the source has done all that it will
			return 0, errDown
		})
		assert.ErrorIs(t, connect.WriteJSONLines(strict(t), broken, flux.FromChan(queue)), errDown)
		assert.Len(t, queue, 99)

		request := httptest.NewRequest(http.MethodGet, "/", nil)
		assert.ErrorIs(t, connect.ServeSSE(brokenResponse{httptest.NewRecorder(), broken}, request, flux.FromChan(queue)), errDown)
		assert.Len(t, queue, 98)
	})
}

type brokenResponse struct {
	*httptest.ResponseRecorder
	write writerFunc
}

func (b brokenResponse) Write(p []byte) (int, error)    { return b.write(p) }
func (brokenResponse) SetWriteDeadline(time.Time) error { return nil }

func TestStagesBelowAnInputRunOnTheirScheduler(t *testing.T) {
	var tasks atomic.Int64
	counted := schedulers.Decorate(schedulers.Single(), func(task func()) func() {
		return func() {
			tasks.Add(1)
			defer tasks.Add(-1)
			task()
		}
	})
	release := make(chan struct{})
	slow := func(context.Context) (io.ReadCloser, error) {
		<-release
		return io.NopCloser(strings.NewReader("a")), nil
	}
	done := connect.Lines(slow).DoOnNext(func(string) { assert.EqualValues(t, 1, tasks.Load()) }).SubscribeOn(counted).SubscribeFunc(strict(t), nil, nil, nil)
	_, err := flux.Just(0).SubscribeOn(schedulers.Single()).BlockLast(t.Context()) // the subscription has left the scheduler
	assert.NoError(t, err)
	close(release)
	assert.NoError(t, done.Wait())
}

// fragile panics when it is decoded from a zero.
type fragile int

func (f *fragile) UnmarshalJSON(text []byte) error {
	if string(text) == "0" {
		panic("oops")
	}
	return json.Unmarshal(text, (*int)(f))
}

func TestLinesDecodedOnSeveralCoresKeepTheirOrder(t *testing.T) {
	const count = 5000
	var file strings.Builder
	var want, got []int64 // each value, or minus the number of a bad line
	for n := int64(1); n <= count; n++ {
		if n%97 == 0 {
			file.WriteString("x\n")
			want = append(want, -n)
		} else {
			fmt.Fprintln(&file, n)
			want = append(want, n)
		}
	}
	file.WriteString("0\n1\n")
	err := connect.JSONLines[fragile](text(file.String()), connect.OnBadLine(func(_ context.Context, bad *connect.LineError) error {
		assert.ErrorAs(t, bad, new(*json.SyntaxError))
		got = append(got, -bad.Number)
		return nil
	})).ForEach(strict(t), func(n fragile) error {
		got = append(got, int64(n))
		return nil
	})
	assert.ErrorAs(t, err, new(*millrace.PanicError))
	assert.Equal(t, want, got)
}

// A tracked value takes a second to decode.
type tracked struct{}

var decoding atomic.Int64

func (*tracked) UnmarshalJSON([]byte) error {
	decoding.Add(1)
	defer decoding.Add(-1)
	time.Sleep(time.Second)
	return nil
}

func TestNoDecodingOutlivesAStreamThatLeavesEarly(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	synctest.Test(t, func(t *testing.T) {
		assert.NoError(t, failure(connect.JSONLines[tracked](text(strings.Repeat("1\n", 2000))).Take(1)))
		assert.Zero(t, decoding.Load())
	})
}

func TestJSONIsWrittenAsByMarshalAlsoAfterASkip(t *testing.T) {
	type row struct {
		Text  string
		Set   map[string]int
		None  []int
		Raw   json.RawMessage
		Wait  time.Duration
		Empty int `json:",omitempty"`
		Last  odd
	}
	var rows []row
	var want, got strings.Builder
	for n := range odd(5) {
		r := row{Text: strings.Repeat("<\u2028\xff", 5000), Set: map[string]int{"c": 1, "a": 2, "b": 3}, Raw: []byte("[\n1]"), Last: n}
		if rows = append(rows, r); n.check() == nil {
			require.NoError(t, json.NewEncoder(&want).Encode(r))
		}
	}
	require.NoError(t, connect.WriteJSONLines(strict(t), &got, flux.FromSlice(rows)))
	assert.Equal(t, want.String(), got.String())
}
