package connect_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"io"
	"math"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/jszwec/csvutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
)

type Address struct {
	Street string
	Floor  *int `csv:"floor,omitempty"`
}

type audit struct{ By, Hidden string }

type everyKind struct {
	audit
	*Address
	Home    Address  `csv:"home_,inline"`
	Work    *Address `csv:"work_,inline"`
	Hidden  int8
	Count   uint16  `csv:",omitempty"`
	Ratio   float32 `csv:"ratio,omitempty"`
	Done    bool    `csv:"done,omitempty"`
	Wait    time.Duration
	Raw     []byte
	Note    *string
	When    *time.Time
	Host    netip.Addr
	Any     any
	Skipped func() `csv:"-"`
}

func TestStructsMapToColumnsAsInCsvutil(t *testing.T) {
	word := rapid.StringMatching(`[a-z",\n]{0,4}`)
	address := rapid.Custom(func(r *rapid.T) Address {
		return Address{word.Draw(r, "street"), rapid.Ptr(rapid.Int(), true).Draw(r, "floor")}
	})
	rapid.Check(t, func(r *rapid.T) {
		rows := rapid.SliceOfN(rapid.Custom(func(r *rapid.T) everyKind {
			return everyKind{
				By: word.Draw(r, "by"), Address: rapid.Ptr(address, true).Draw(r, "address"),
				Home: address.Draw(r, "home"), Work: rapid.Ptr(address, true).Draw(r, "work"),
				Hidden: rapid.Int8().Draw(r, "hidden"), Count: rapid.Uint16().Draw(r, "count"),
				Ratio: rapid.Float32().Draw(r, "ratio"), Done: rapid.Bool().Draw(r, "done"),
				Wait: time.Duration(rapid.Int64().Draw(r, "wait")), Raw: []byte(word.Draw(r, "raw")),
				Note: rapid.Ptr(word, true).Draw(r, "note"), When: rapid.Ptr(rapid.Just(time.Unix(1e9, 0).UTC()), true).Draw(r, "when"),
				Host: rapid.SampledFrom([]netip.Addr{{}, netip.IPv6Loopback()}).Draw(r, "host"),
				Any:  rapid.SampledFrom([]any{nil, 0, "a,b", new(1.5), netip.IPv6Loopback()}).Draw(r, "any"),
			}
		}), 1, 4).Draw(r, "rows")
		file, err := csvutil.Marshal(rows)
		require.NoError(r, err)
		var written bytes.Buffer
		require.NoError(r, connect.WriteCSV(t.Context(), &written, flux.FromSlice(rows)))
		require.Equal(r, string(file), written.String())

		var want []everyKind
		require.NoError(r, csvutil.Unmarshal(file, &want))
		got, err := connect.CSV[everyKind](connect.Reader(&written)).ToSlice(t.Context())
		require.NoError(r, err)
		require.Equal(r, want, got)
	})
}

func TestRecordsSplitAsInEncodingCSV(t *testing.T) {
	type pair struct{ A, B string }
	piece := rapid.SampledFrom([]string{"x", "é", ";", ",", `"`, `""`, `","`, "\n", "\n\"x\",x\n"})
	rapid.Check(t, func(r *rapid.T) {
		file := "A,B\n" + strings.Join(rapid.SliceOfN(piece, 0, 12).Draw(r, "pieces"), "")
		records, malformed := csv.NewReader(strings.NewReader(file)).ReadAll()
		got, err := connect.CSV[pair](text(file), connect.OnBadLine(func(context.Context, *connect.LineError) error { return malformed })).ToSlice(t.Context())
		if malformed != nil { // some of those we can read
			require.True(r, err == nil || assert.ErrorIs(r, err, malformed))
			return
		}
		require.NoError(r, err)
		var want []pair
		reader := csv.NewReader(strings.NewReader(file))
		for i, record := range records {
			start := reader.InputOffset()
			_, err := reader.Read()
			require.NoError(r, err)
			row := strings.Trim(file[start:reader.InputOffset()], "\n")
			marked := strings.HasPrefix(row, `"`) && !strings.HasSuffix(row, `""`) // as WriteCSV marks blank values
			if i > 0 && (marked || strings.TrimSpace(record[0]+record[1]) != "") {
				want = append(want, pair{record[0], record[1]})
			}
		}
		require.Equal(r, want, append([]pair(nil), got...))
	})
}

func TestAStructThatCannotBeARowIsNamed(t *testing.T) {
	type chain struct {
		Next *chain `csv:",inline"`
	}
	for want, err := range map[string]error{
		"the column Tags is []string": failure(connect.CSV[struct{ Tags []string }](text(""))),
		"the column By is string":     failure(connect.CSV[struct{ *audit }](text(""))),
		"one field for the column A": connect.WriteCSV(t.Context(), io.Discard, flux.Empty[struct {
			A int
			B int `csv:"A"`
		}]()),
		"a struct with exported fields": failure(connect.CSV[chain](text(""))),
	} {
		assert.ErrorIs(t, err, millrace.ErrInvalidArgument)
		assert.ErrorContains(t, err, want)
	}
	var out strings.Builder
	type row struct{ V any }
	assert.ErrorContains(t, connect.WriteCSV(t.Context(), &out, flux.Just(row{math.Inf(1)}, row{[]int{1}})), `line 3: column "V": a []int has no text form`)
	assert.Equal(t, "V\n'+Inf\n", out.String())
}
