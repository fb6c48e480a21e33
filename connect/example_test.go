package connect_test

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/schedulers"
)

var ctx = context.Background()

type Order struct {
	ID    int `json:"id"`
	Cents int `json:"cents"`
}

func ExampleLines() {
	lines, err := connect.Lines(connect.Reader(strings.NewReader("one\r\ntwo\nthree"))).ToSlice(ctx)
	fmt.Printf("%q %v\n", lines, err)
	// Output: ["one" "two" "three"] <nil>
}

func ExampleNumberedLines() {
	fmt.Println(connect.NumberedLines(connect.Reader(strings.NewReader("one\ntwo\n"))).ToSlice(ctx))
	// Output: [{1 one} {2 two}] <nil>
}

func ExampleMaxLineBytes() {
	fmt.Println(connect.Lines(connect.Reader(strings.NewReader("two\nthree\n")), connect.MaxLineBytes(4)).ToSlice(ctx))
	// Output: [two] connect: line 2: too long: MaxLineBytes is 4
}

func ExampleJSONLines() {
	orders := connect.JSONLines[Order](connect.File("testdata/orders.jsonl"))
	large := orders.Filter(func(o Order) bool { return o.Cents >= 1000 })
	err := connect.WriteJSONLines(ctx, os.Stdout, large)
	fmt.Println(err)
	// Output:
	// {"id":2,"cents":4200}
	// <nil>
}

func ExampleOnBadLine() {
	skip := connect.OnBadLine(func(_ context.Context, bad *connect.LineError) error {
		fmt.Printf("skipped line %d: %s\n", bad.Number, bad.Text)
		return nil
	})
	fmt.Println(connect.JSONLines[int](connect.Reader(strings.NewReader("1\ntwo\n3")), skip).ToSlice(ctx))
	// Output:
	// skipped line 2: two
	// [1 3] <nil>
}

func ExampleChunks() {
	chunks, err := connect.Chunks(connect.Reader(strings.NewReader("millrace")), 5).ToSlice(ctx)
	fmt.Printf("%q %v\n", chunks, err)
	// Output: ["millr" "ace"] <nil>
}

func ExampleWriteLines() {
	fmt.Println(connect.WriteLines(ctx, os.Stdout, flux.Just("one", "two")))
	// Output:
	// one
	// two
	// <nil>
}

func ExampleWriteJSONLines() {
	fmt.Println(connect.WriteJSONLines(ctx, os.Stdout, flux.Just(Order{ID: 1, Cents: 250})))
	// Output:
	// {"id":1,"cents":250}
	// <nil>
}

func ExampleBody() {
	orders := flux.Just(Order{ID: 1, Cents: 250}, Order{ID: 2, Cents: 4200})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := connect.ServeNDJSON(w, r, orders); err != nil {
			log.Print(err)
		}
	}))
	defer server.Close()

	request, err := http.NewRequest(http.MethodGet, server.URL, nil)
	if err != nil {
		log.Panic(err)
	}
	received := connect.JSONLines[Order](connect.Body(server.Client(), request))
	fmt.Println(received.ToSlice(ctx))
	// Output: [{1 250} {2 4200}] <nil>
}

func ExampleServeNDJSON() {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/orders", nil)
	err := connect.ServeNDJSON(w, r, flux.Just(Order{ID: 1, Cents: 250}))
	fmt.Print(w.Body, err)
	// Output:
	// {"id":1,"cents":250}
	//  <nil>
}

func ExampleErrorStatus() {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/orders", nil)
	err := connect.ServeNDJSON(w, r, flux.Error[Order](schedulers.ErrRejected), connect.ErrorStatus(func(err error) int {
		if errors.Is(err, schedulers.ErrRejected) {
			return http.StatusServiceUnavailable
		}
		return http.StatusInternalServerError
	}))
	fmt.Println(w.Code, err != nil)
	// Output: 503 true
}

func ExampleServeSSE() {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/news", nil)
	if err := connect.ServeSSE(w, r, flux.Just(connect.Event{Name: "news", ID: "7", Data: "two\nlines"})); err != nil {
		log.Print(err)
	}
	fmt.Print(w.Body)
	// Output:
	// event: news
	// id: 7
	// data: two
	// data: lines
}

func ExamplePages() {
	type page struct {
		names []string
		next  string
	}
	api := map[string]page{"": {[]string{"ada", "bo"}, "p2"}, "p2": {[]string{"cy"}, ""}}

	names := connect.Pages(func(_ context.Context, token string) ([]string, string, error) {
		return api[token].names, api[token].next, nil
	})
	fmt.Println(names.ToSlice(ctx))
	// Output: [ada bo cy] <nil>
}

func ExampleRows() {
	db := sql.OpenDB(new(series)) // any driver
	defer db.Close()

	ids := connect.Rows(db, func(rows *sql.Rows) (id int, err error) {
		err = rows.Scan(&id)
		return id, err
	}, "SELECT id FROM orders WHERE id <= ?", 3)
	fmt.Println(ids.ToSlice(ctx))
	// Output: [1 2 3] <nil>
}

func ExampleWalk() {
	files := fstest.MapFS{".git/HEAD": {}, "docs/guide.md": {}, "go.mod": {}}
	paths := connect.Walk(files, ".", connect.Prune(func(dir connect.Entry) bool { return dir.Name() == ".git" })).
		Filter(func(e connect.Entry) bool { return !e.IsDir() }).
		Map(func(e connect.Entry) string { return e.Path })
	fmt.Println(paths.ToSlice(ctx))
	// Output: [docs/guide.md go.mod] <nil>
}

func ExampleFromSeq2() {
	fmt.Println(connect.FromSeq2(func(yield func(int, error) bool) {
		_ = yield(1, nil) && yield(0, errors.New("no more"))
	}).ToSlice(ctx))
	// Output: [1] no more
}

func ExampleFromPairs() {
	fmt.Println(connect.FromPairs(slices.All([]string{"a", "b"})).ToSlice(ctx))
	// Output: [{0 a} {1 b}] <nil>
}

func ExampleToSeq() {
	seq, err := connect.ToSeq(ctx, flux.Just(3, 1, 2))
	sorted := slices.Sorted(seq)
	fmt.Println(sorted, err())
	// Output: [1 2 3] <nil>
}

func ExampleToPairs() {
	seq, err := connect.ToPairs(ctx, flux.Just("mill", "races").Map(func(word string) connect.Pair[string, int] {
		return connect.Pair[string, int]{Key: word, Value: len(word)}
	}))
	lengths := maps.Collect(seq)
	fmt.Println(lengths, err())
	// Output: map[mill:4 races:5] <nil>
}

func ExampleToChan() {
	numbers, stop := connect.ToChan(ctx, flux.Range(1, 2))
	for n := range numbers {
		fmt.Println(n)
	}
	fmt.Println(stop())
	// Output:
	// 1
	// 2
	// <nil>
}

// With RxGo, the function returns an rxgo.Observable, and rxWithContext is rxgo.WithContext.
func ExampleFromRxGo() {
	numbers := connect.FromRxGo[int](func(ctx context.Context) *rxObservable {
		return rxJust([]rxItem{{V: 1}, {V: 2}, {V: "three"}}, rxWithContext(ctx))
	})
	fmt.Println(numbers.ToSlice(ctx))
	// Output: [1 2] connect: FromRxGo: an item holds string, want int
}

// With RxGo, rxItem is rxgo.Item and the channel goes to rxgo.FromChannel.
func ExampleToRxGo() {
	for item := range connect.ToRxGo[rxItem](ctx, flux.Range(1, 2)) {
		fmt.Println(item.V, item.E)
	}
	// Output:
	// 1 <nil>
	// 2 <nil>
}

type Sale struct {
	ID       int    `csv:"id"`
	Customer string `csv:"customer"`
}

func ExampleCSV() {
	file := strings.NewReader("Sales in May\r\nID;Customer\r\n1;Ada\r\n2;=Bo\r\n")
	sales := connect.CSV[Sale](connect.Reader(file))
	err := connect.WriteCSV(ctx, os.Stdout, sales)
	fmt.Println(err)
	// Output:
	// id,customer
	// 1,Ada
	// 2,'=Bo
	// <nil>
}

func ExampleEvents() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen := r.Header.Get("Last-Event-ID")
		if err := connect.ServeSSE(w, r, flux.Just(connect.Event{ID: seen + "i", Data: "news"})); err != nil {
			log.Print(err)
		}
	}))
	defer server.Close()

	client := server.Client()
	request, err := http.NewRequest(http.MethodGet, server.URL, nil)
	if err != nil {
		log.Panic(err)
	}
	events := connect.Events(connect.Body(client, request), connect.Reconnect(5, 10*time.Millisecond))
	fmt.Println(events.Map(func(e connect.Event) string { return e.ID }).Take(3).ToSlice(ctx))
	// Output: [i ii iii] <nil>
}

func ExampleReceive() {
	messages := bufio.NewReader(strings.NewReader("abc"))
	fmt.Println(connect.Receive(messages.ReadByte).ToSlice(ctx))
	// Output: [97 98 99] <nil>
}
