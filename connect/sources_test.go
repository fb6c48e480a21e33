package connect_test

import (
	"context"
	"database/sql"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
)

func TestPagesFetchesOnlyWhatIsWanted(t *testing.T) {
	for take, want := range map[int]struct{ cursors, discarded []int }{
		0: {}, 1: {[]int{0}, []int{1}}, 2: {[]int{0}, nil}, 3: {[]int{0, 2}, []int{3}},
	} {
		var cursors, discarded []int
		got, err := connect.Pages(func(_ context.Context, offset int) ([]int, int, error) {
			cursors = append(cursors, offset)
			return []int{offset, offset + 1}, offset + 2, nil
		}).Take(take).DoOnDiscard(func(n int) { discarded = append(discarded, n) }).ToSlice(strict(t))
		assert.NoError(t, err)
		assert.Len(t, got, take)
		assert.Equal(t, want.cursors, cursors)
		assert.Equal(t, want.discarded, discarded)
	}
}

func TestPagesEnds(t *testing.T) {
	_, err := connect.Pages(func(context.Context, string) ([]int, string, error) { return nil, "same", nil }).ToSlice(strict(t))
	assert.ErrorContains(t, err, "page 2 gave its own cursor")

	ctx, cancel := context.WithCancel(strict(t))
	_, err = connect.Pages(func(_ context.Context, page int) ([]int, int, error) {
		if page == 5 {
			cancel()
		}
		return nil, page + 1, nil
	}).ToSlice(ctx)
	assert.ErrorIs(t, err, context.Canceled, "endless empty pages")
}

func TestRowsReleaseTheirConnectionOnEveryEnding(t *testing.T) {
	for name, test := range map[string]struct {
		take, moved int
		scan        func(*sql.Rows) (int, error)
		failure     error
		want        string
	}{
		"completion":   {take: 9, moved: 5, scan: scanInt},
		"cancel":       {take: 2, moved: 2, scan: scanInt},
		"driver error": {take: 9, moved: 5, scan: scanInt, failure: errDown, want: "down"},
		"scan error":   {take: 9, moved: 1, scan: func(*sql.Rows) (int, error) { return 0, errDown }, want: "row 1: down"},
		"scan panic":   {take: 9, moved: 1, scan: func(*sql.Rows) (int, error) { panic("oops") }, want: "oops"},
	} {
		t.Run(name, func(t *testing.T) {
			table := &series{failure: test.failure}
			db := sql.OpenDB(table)
			defer db.Close()
			_, err := connect.Rows(db, test.scan, "", 5).Take(test.take).ToSlice(strict(t))
			if test.want == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, test.want)
			}
			assert.EqualValues(t, test.moved, table.moved.Load())
			assert.EqualValues(t, 1, table.closed.Load())
			assert.Zero(t, db.Stats().InUse)
		})
	}
}

// A lockedFS cannot list the directory "b".
type lockedFS struct {
	fstest.MapFS
	listed []string
}

func (l *lockedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	if l.listed = append(l.listed, name); name == "b" {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
	}
	return l.MapFS.ReadDir(name)
}

func TestWalk(t *testing.T) {
	files := &lockedFS{MapFS: fstest.MapFS{"a/1": {}, "b/2": {}, "c/3": {}}}
	paths := func(root string, take int, options ...connect.WalkOption) ([]string, error) {
		return connect.Walk(files, root, options...).Map(func(e connect.Entry) string { return e.Path }).Take(take).ToSlice(strict(t))
	}
	goOn := connect.OnUnreadable(func(context.Context, error) error { return nil })

	_, err := paths(".", 2)
	assert.NoError(t, err)
	assert.Equal(t, []string{"."}, files.listed)

	_, err = paths(".", 99)
	assert.ErrorIs(t, err, fs.ErrPermission)

	got, err := paths(".", 99, goOn)
	assert.NoError(t, err)
	assert.Equal(t, []string{".", "a", "a/1", "b", "c", "c/3"}, got)

	_, err = paths("missing", 99, goOn)
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestFromRxGo(t *testing.T) {
	first := func(item rxItem) error {
		endless := slices.Repeat(rxObservable{item}, 10) // goleak sees one that is not cancelled
		_, err := connect.FromRxGo[int](endless.Observe, rxWithContext).Take(1).ToSlice(context.Background())
		return err
	}
	assert.NoError(t, first(rxItem{V: 1}))
	assert.ErrorIs(t, first(rxItem{E: errDown}), errDown)
	assert.ErrorContains(t, first(rxItem{V: "1"}), "holds string, want int")
	assert.ErrorContains(t, first(rxItem{}), "holds <nil>, want int")

	got, err := connect.FromRxGo[error](rxObservable{{}}.Observe, rxWithContext).ToSlice(strict(t))
	assert.NoError(t, err)
	assert.Equal(t, []error{nil}, got)
}

func failure[T any](f flux.Flux[T]) error {
	_, err := f.ToSlice(context.Background())
	return err
}

func TestBadArgumentsAreNamed(t *testing.T) {
	request := httptest.NewRequest(http.MethodGet, "/", nil)
	for want, err := range map[string]error{
		"Lines: in is nil":             failure(connect.Lines(nil)),
		"Lines: MaxLineBytes is 0":     failure(connect.Lines(text(""), connect.MaxLineBytes(0))),
		"JSONLines: OnBadLine is nil":  failure(connect.JSONLines[int](text(""), connect.OnBadLine(nil))),
		"Chunks: size is 0":            failure(connect.Chunks(text(""), 0)),
		"Reader: r is nil":             failure(connect.Lines(connect.Reader(nil))),
		"Body: client is nil":          failure(connect.Lines(connect.Body(nil, request))),
		"Pages: fetch is nil":          failure(connect.Pages[int, int](nil)),
		"Rows: db is nil":              failure(connect.Rows(nil, scanInt, "")),
		"Walk: root is /etc":           failure(connect.Walk(fstest.MapFS{}, "/etc")),
		"FromSeq2: seq is nil":         failure(connect.FromSeq2[int](nil)),
		"FromPairs: seq is nil":        failure(connect.FromPairs[int, int](nil)),
		"FromRxGo: withContext is nil": failure(connect.FromRxGo[int](rxObservable{}.Observe, nil)),
		"WriteLines: w is nil":         connect.WriteLines(t.Context(), nil, flux.Just("")),
		"ServeNDJSON: WriteTimeout is": connect.ServeNDJSON(httptest.NewRecorder(), request, flux.Just(1), connect.WriteTimeout(0)),
	} {
		assert.ErrorIs(t, err, millrace.ErrInvalidArgument, want)
		assert.ErrorContains(t, err, want)
	}
}
