package connect

import (
	"encoding"
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

// A cellParser sets a field, which is zero, from the text of a cell.
type cellParser func(text string, to reflect.Value) error

// parserFor returns nil for a type that has no text form.
func parserFor(t reflect.Type, numbers *numberFormat) cellParser {
	if reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		return func(text string, to reflect.Value) error {
			unmarshaler, _ := reflect.TypeAssert[encoding.TextUnmarshaler](to.Addr())
			return unmarshaler.UnmarshalText([]byte(text))
		}
	}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.String:
		return func(text string, to reflect.Value) error {
			to.SetString(text)
			return nil
		}
	case t.Kind() == reflect.Interface && t.NumMethod() == 0:
		return func(text string, to reflect.Value) error {
			to.Set(reflect.ValueOf(text))
			return nil
		}
	case t.Kind() == reflect.Bool:
		return func(text string, to reflect.Value) error {
			b, err := strconv.ParseBool(text)
			to.SetBool(b)
			return explainCell(err, text, t)
		}
	case zero.CanInt():
		bits := t.Bits()
		return func(text string, to reflect.Value) error {
			n, err := parseInt(withoutZeroDecimals(text), bits)
			to.SetInt(n)
			return explainCell(err, text, t)
		}
	case zero.CanUint():
		bits := t.Bits()
		return func(text string, to reflect.Value) error {
			n, err := strconv.ParseUint(withoutZeroDecimals(text), 10, bits)
			to.SetUint(n)
			return explainCell(err, text, t)
		}
	case zero.CanFloat():
		bits := t.Bits()
		return func(text string, to reflect.Value) error {
			number, err := numbers.withDecimalPoint(text)
			if err != nil {
				return err
			}
			x, err := strconv.ParseFloat(number, bits)
			to.SetFloat(x)
			return explainCell(err, text, t)
		}
	case isBytes(t):
		return func(text string, to reflect.Value) error {
			decoded, err := base64.StdEncoding.DecodeString(text)
			to.SetBytes(decoded)
			return err
		}
	case t.Kind() == reflect.Pointer && t.Elem().Kind() != reflect.Pointer:
		if parse := parserFor(t.Elem(), numbers); parse != nil {
			return func(text string, to reflect.Value) error {
				if text == "" {
					return nil
				}
				to.Set(reflect.New(t.Elem()))
				return parse(text, to.Elem())
			}
		}
	}
	return nil
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// explainCell adds the cell to an error of strconv.
func explainCell(err error, text string, t reflect.Type) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot unmarshal %.100q into %v: %w", text, t, errors.Unwrap(err))
}

func parseInt(text string, bits int) (int64, error) {
	if bits != strconv.IntSize {
		return strconv.ParseInt(text, 10, bits)
	}
	n, err := strconv.Atoi(text) // at half the cost
	return int64(n), err
}

// withoutZeroDecimals takes .0 or .00 off, but not .000, which may be thousands.
func withoutZeroDecimals(number string) string {
	if whole, ok := strings.CutSuffix(number, ".0"); ok {
		return whole
	}
	return strings.TrimSuffix(number, ".00")
}

// maybeThousands matches a number whose one mark could be a decimal mark or set the thousands apart.
var maybeThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)

// A numberFormat is what is known of how a file writes its floats.
type numberFormat struct {
	mayHaveCommas bool
	mark          byte // the decimal mark, once a number has shown it
}

func (f *numberFormat) withDecimalPoint(number string) (string, error) {
	if !f.mayHaveCommas || strings.Count(number, ".")+strings.Count(number, ",") != 1 {
		return number, nil
	}
	mark := number[strings.IndexAny(number, ".,")]
	cleaned := strings.Replace(number, ",", ".", 1)
	switch {
	case mark == f.mark:
	case maybeThousands.MatchString(number):
		return "", fmt.Errorf("%s could have decimals or thousands: save the file with commas between its fields", number)
	case f.mark == 0:
		if _, err := strconv.ParseFloat(cleaned, 64); err == nil {
			f.mark = mark
		}
	}
	return cleaned, nil
}
