package connect

import (
	"encoding"
	"encoding/base64"
	"fmt"
	"math"
	"reflect"
	"strconv"
)

// A cellFormatter appends a field as a cell.
type cellFormatter func(row []byte, field reflect.Value) ([]byte, error)

// formatterFor returns nil for a type that has no text form. With omitEmpty, 0 and false are blank.
func formatterFor(t reflect.Type, omitEmpty bool) cellFormatter {
	if reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return func(row []byte, field reflect.Value) ([]byte, error) {
			marshaler, _ := reflect.TypeAssert[encoding.TextMarshaler](field.Addr())
			text, err := marshaler.MarshalText()
			return appendCell(row, string(text)), err
		}
	}
	format := formatterForKind(t)
	if format == nil || !omitEmpty {
		return format
	}
	return func(row []byte, field reflect.Value) ([]byte, error) {
		if field.IsZero() {
			return row, nil
		}
		return format(row, field)
	}
}

func formatterForKind(t reflect.Type) cellFormatter {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.String:
		return func(row []byte, field reflect.Value) ([]byte, error) { return appendCell(row, field.String()), nil }
	case t.Kind() == reflect.Interface:
		return formatDynamic
	case t.Kind() == reflect.Bool:
		return func(row []byte, field reflect.Value) ([]byte, error) {
			return strconv.AppendBool(row, field.Bool()), nil
		}
	case zero.CanInt():
		return func(row []byte, field reflect.Value) ([]byte, error) {
			return strconv.AppendInt(row, field.Int(), 10), nil
		}
	case zero.CanUint():
		return func(row []byte, field reflect.Value) ([]byte, error) {
			return strconv.AppendUint(row, field.Uint(), 10), nil
		}
	case zero.CanFloat():
		bits := t.Bits()
		return func(row []byte, field reflect.Value) ([]byte, error) {
			if math.IsInf(field.Float(), 1) {
				return appendCell(row, "+Inf"), nil
			}
			return strconv.AppendFloat(row, field.Float(), 'G', -1, bits), nil
		}
	case isBytes(t):
		return func(row []byte, field reflect.Value) ([]byte, error) {
			return appendCell(row, base64.StdEncoding.EncodeToString(field.Bytes())), nil
		}
	case t.Kind() == reflect.Pointer && t.Elem().Kind() != reflect.Pointer:
		if format := formatterFor(t.Elem(), false); format != nil {
			return func(row []byte, field reflect.Value) ([]byte, error) {
				if field.IsNil() {
					return row, nil
				}
				return format(row, field.Elem())
			}
		}
	}
	return nil
}

// formatDynamic appends what an interface holds.
func formatDynamic(row []byte, field reflect.Value) ([]byte, error) {
	if field.IsNil() {
		return row, nil
	}
	held := reflect.New(field.Elem().Type()).Elem() // a copy, which has an address
	held.Set(field.Elem())
	if format := formatterFor(held.Type(), false); format != nil {
		return format(row, held)
	}
	return row, fmt.Errorf("a %v has no text form", held.Type())
}
