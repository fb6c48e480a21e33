package connect_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
)

type sale struct {
	ID       int    `csv:"sale_id"`
	Customer string `csv:"customer"`
	Note     string `csv:"note,omitempty"`
}

func utf16(t *testing.T, order unicode.Endianness, s string) string {
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
	require.NoError(t, err)
	return encoded
}

func byteByByte(s string) connect.Input {
	return connect.Reader(iotest.OneByteReader(strings.NewReader(s)))
}

func TestCSVAsPeopleSaveItReadsLikeACleanFile(t *testing.T) {
	const clean = "sale_id,customer\n1,björn\n2,\"a,b;\nc\"\n"
	for name, input := range map[string]string{
		"clean":               clean,
		"no last newline":     strings.TrimSuffix(clean, "\n"),
		"byte order mark":     "\uFEFF" + clean,
		"UTF-16":              utf16(t, unicode.LittleEndian, clean),
		"CRLF":                strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(clean, "\n", "\r"),
		"semicolons":          "sep=;\nsale_id;customer\n1;björn\n2;\"a,b;\nc\"\n",
		"tabs":                "sale_id\tcustomer\n1\tbjörn\n2\t\"a,b;\nc\"\n",
		"all quoted":          "\"sale_id\";\"customer\"\n\"1\";\"björn\"\n\"2\";\"a,b;\nc\"\n",
		"typed with spaces":   "sale_id, customer\n1, björn\n 2 , \"a,b;\nc\"\n",
		"other names":         "\"Sale\nID\",CUSTOMER \n1,björn\n2,\"a,b;\nc\"\n",
		"other columns":       "x,customer,x,sale_id\n,björn,,1\n,\"a,b;\nc\",y,2\n",
		"trailing separators": "sale_id,customer,\n1,björn,,\n2,\"a,b;\nc\"\n",
		"empty rows":          "\n,\nsale_id,customer\n \n1,björn\n,\n\n\"\",\n2,\"a,b;\nc\"\n,,,\n",
		"a title":             "Sales of 5\" nails, by customer\n\"customer\"\n\n" + clean,
	} {
		for _, in := range []connect.Input{text(input), byteByByte(input)} {
			got, err := connect.CSV[sale](in).ToSlice(strict(t))
			assert.NoError(t, err, name)
			assert.Equal(t, []sale{{ID: 1, Customer: "björn"}, {ID: 2, Customer: "a,b;\nc"}}, got, name)
		}
	}
}

func TestCSVNamesWhatIsWrong(t *testing.T) {
	for input, want := range map[string]string{
		"Sales\nsale_id,client\n1,a":                          `line 2: no header with the columns that are needed: this row lacks ["customer"], and has ["sale_id" "client"]`,
		"1,a\n2,b":                                            `line 1: no header`,
		strings.Repeat("a\n", 101) + "sale_id":                `line 1: no header`,
		"sale_id,customer,Customer":                           `line 1: columns 2 and 3 could both be "customer"`,
		"sale_id,customer\n1,a\n\nx,b":                        `line 4: column "sale_id"`,
		"sale_id,customer\n1,a,b":                             `line 2: wrong number of fields: the row has 3 and the header 2`,
		"sale_id,customer\n1":                                 `line 2: wrong number of fields`,
		"sale_id,customer\nsale_id,customer":                  `line 2: the row repeats the header`,
		"sale_id,customer\n1,bj\xf6rn":                        `line 2: the text is not UTF-8`,
		"sale_id,customer,gr\xf6sse\n1,a,b":                   `line 1: the text is not UTF-8`,
		"sale_id,customer\n1,\"a\n2,b":                        `line 2: extraneous or missing "`,
		"sale_id,customer\n1,\"" + strings.Repeat("a\n", 100): `line 2: too long: MaxLineBytes is 50`,
	} {
		assert.ErrorContains(t, failure(connect.CSV[sale](text(input), connect.MaxLineBytes(50))), want)
	}
	assert.ErrorIs(t, failure(connect.CSV[int](text(""))), millrace.ErrInvalidArgument)
	assert.NoError(t, failure(connect.CSV[sale](text("\n"))), "an empty file has no rows")

	got, err := connect.CSV[sale](connect.Reader(io.MultiReader(strings.NewReader("sale_id,customer\n1,a\n2,b"), iotest.ErrReader(errDown)))).ToSlice(strict(t))
	assert.Len(t, got, 1)
	assert.ErrorIs(t, err, errDown)
	requireLine(t, err, 3)
}

func TestBadRowsGoToTheHandlerWithTheirLines(t *testing.T) {
	var bad []connect.Line
	got, err := connect.NumberedCSV[sale](text("Sales\nsale_id,customer,note\n1,\"a\nb\",n\nx,\"c\nd\",\n\n3,\"e\"f,\n4,5\" nail,\n"),
		connect.OnBadLine(func(_ context.Context, e *connect.LineError) error {
			bad = append(bad, e.Line)
			return millrace.ErrSkip
		})).ToSlice(strict(t))
	assert.NoError(t, err)
	assert.Equal(t, []connect.Line{{Number: 5, Text: "x,\"c\nd\","}, {Number: 8, Text: `3,"e"f,`}}, bad)
	assert.Equal(t, []connect.Row[sale]{
		{Number: 3, Text: "1,\"a\nb\",n", Value: sale{1, "a\nb", "n"}},
		{Number: 9, Text: `4,5" nail,`, Value: sale{4, `5" nail`, ""}},
	}, got)
}

func TestWrittenTextIsNoFormula(t *testing.T) {
	var out strings.Builder
	require.NoError(t, connect.WriteCSV(strict(t), &out, flux.Just(sale{-1, "=1+2", "a;=3"}, sale{2, "\t@x", "-2+3"}, sale{3, "+49", "'=x"})))
	assert.Equal(t, "sale_id,customer,note\n-1,'=1+2,\"a;=3\"\n2,\"'\t@x\",'-2+3\n3,'+49,''=x\n", out.String())
}

func TestWrittenCSVReadsBack(t *testing.T) {
	type row struct {
		A, B string
		N    float64
		When time.Time
	}
	cell := rapid.StringOfN(rapid.RuneFrom([]rune("a1ö,;\t\"'\n =+-@|")), 0, 5, -1)
	rapid.Check(t, func(r *rapid.T) {
		rows := rapid.SliceOf(rapid.Custom(func(r *rapid.T) row {
			return row{cell.Draw(r, "a"), cell.Draw(r, "b"), rapid.Float64().Draw(r, "n"), time.Unix(1e9, 0).UTC()}
		})).Draw(r, "rows")
		var file bytes.Buffer
		require.NoError(r, connect.WriteCSV(t.Context(), &file, flux.FromSlice(rows)))
		records, err := csv.NewReader(bytes.NewReader(file.Bytes())).ReadAll()
		require.NoError(r, err)
		require.Len(r, records, len(rows)+1)
		got, err := connect.CSV[row](connect.Reader(&file)).ToSlice(t.Context())
		require.NoError(r, err)
		require.Equal(r, rows, append([]row{}, got...))
	})
}

func TestCSVReadsTheSameWhereverTheReadsEnd(t *testing.T) {
	piece := rapid.SampledFrom([]string{"1", "a", ",", ",", "\"", "\"", "\n", "\r\n", "\r", " ", "\n2,b\n", "é", "\xc3"})
	read := func(in connect.Input) (seen []string) {
		err := connect.NumberedCSV[sale](in, connect.OnBadLine(func(_ context.Context, bad *connect.LineError) error {
			seen = append(seen, fmt.Sprint(bad, bad.Text))
			return nil
		})).ForEach(t.Context(), func(row connect.Row[sale]) error {
			seen = append(seen, fmt.Sprint(row))
			return nil
		})
		return append(seen, fmt.Sprint(err))
	}
	rapid.Check(t, func(r *rapid.T) {
		file := "sale_id,customer\n" + strings.Join(rapid.SliceOfN(piece, 0, 30).Draw(r, "pieces"), "")
		cut := rapid.IntRange(0, len(file)).Draw(r, "cut")
		want := read(text(file))
		require.Equal(r, "<nil>", want[len(want)-1])
		require.Equal(r, want, read(byteByByte(file)))
		require.Equal(r, want, read(connect.Reader(io.MultiReader(strings.NewReader(file[:cut]), strings.NewReader(file[cut:])))))
	})
}

func TestNumbersAsSpreadsheetsSaveThem(t *testing.T) {
	type row struct {
		N int
		X float64
	}
	for input, want := range map[string][]row{
		"n,x\n80.0,1.234\n80.00,-1e3": {{80, 1.234}, {80, -1000}},
		"n;x\n1;0,125\n2;1,234":       {{1, 0.125}, {2, 1.234}},
		"n;x\n1;1.5\n2;1.234":         {{1, 1.5}, {2, 1.234}},
	} {
		got, err := connect.CSV[row](text(input)).ToSlice(strict(t))
		assert.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for input, want := range map[string]string{
		"n;x\n1;1.234":        `line 2: column "X": 1.234 could have decimals or thousands`,
		"n;x\n1;1,5\n2;1.234": `line 3: column "X": 1.234 could have decimals or thousands`,
		"n;x\n1;1.234,5":      `cannot unmarshal "1.234,5"`,
		"n,x\n1,\"1,234\"":    `cannot unmarshal "1,234"`,
		"n,x\n4.000,1":        `cannot unmarshal "4.000"`,
		"n,x\n1.23457E+18,1":  `cannot unmarshal "1.23457E+18"`,
	} {
		assert.ErrorContains(t, failure(connect.CSV[row](text(input))), want)
	}
}

func TestARowOfBlankValuesIsReadBack(t *testing.T) {
	type pair struct{ A, B string }
	rows := []pair{{"a", "b"}, {}, {" ", ""}, {"", "c"}}
	var file bytes.Buffer
	require.NoError(t, connect.WriteCSV(t.Context(), &file, flux.FromSlice(rows)))
	file.WriteString(",\n\"\",\"\"\n\n") // a spreadsheet's padding
	got, err := connect.CSV[pair](connect.Reader(&file)).ToSlice(t.Context())
	require.NoError(t, err)
	assert.Equal(t, rows, got)
}
