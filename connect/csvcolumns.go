package connect

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/millrace-go/millrace/internal/fault"
)

// A csvColumn is a field of a struct.
type csvColumn struct {
	name      string
	path      []int
	typ       reflect.Type
	omitEmpty bool
}

type csvColumns []csvColumn

// columnsOf lists the columns of T, whose types must all be supported. As in Go,
// a field hides one of the same name that lies deeper.
func columnsOf[T any](check fault.Args, supported func(reflect.Type) bool) (columns csvColumns, _ fault.Args) {
	t := reflect.TypeFor[T]()
	all := fieldsOf(t, csvColumn{}, nil)
	for _, c := range all {
		if slices.ContainsFunc(all, func(other csvColumn) bool { return other.name == c.name && len(other.path) < len(c.path) }) {
			continue
		}
		if columns.index(c.name) >= 0 {
			return nil, check.That(false, "T", t, "one field for the column "+c.name)
		}
		if !supported(c.typ) || !isSettable(t, c.path) {
			return nil, check.That(false, "the column "+c.name, c.typ, `an exported number, bool, string or type with a text form, or the tag csv:"-"`)
		}
		columns = append(columns, c)
	}
	return columns, check.That(len(columns) > 0, "T", t, "a struct with exported fields")
}

// fieldsOf lists the fields of t, and those of its embedded and inline structs, below parent.
func fieldsOf(t reflect.Type, parent csvColumn, enclosing []reflect.Type) (columns csvColumns) {
	if t.Kind() != reflect.Struct || slices.Contains(enclosing, t) {
		return nil
	}
	for field := range t.Fields() {
		tag := field.Tag.Get("csv")
		words := strings.Split(tag, ",")
		c := csvColumn{parent.name + words[0], slices.Concat(parent.path, field.Index), field.Type, slices.Contains(words[1:], "omitempty")}
		inner := pointee(field.Type)
		isStruct := inner.Kind() == reflect.Struct
		switch {
		case words[0] == "-", !field.IsExported() && (!field.Anonymous || !isStruct):
		case isStruct && (field.Anonymous && tag == "" || slices.Contains(words[1:], "inline")):
			columns = append(columns, fieldsOf(inner, c, append(enclosing, t))...)
		default:
			c.name = parent.name + cmp.Or(words[0], field.Name)
			columns = append(columns, c)
		}
	}
	return columns
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// isSettable is false if the field, or a pointer on the way to it, is not exported.
func isSettable(t reflect.Type, path []int) bool {
	for i := range path {
		if field := t.FieldByIndex(path[:i+1]); !field.IsExported() && (i == len(path)-1 || field.Type.Kind() == reflect.Pointer) {
			return false
		}
	}
	return true
}

func (c csvColumns) index(name string) int {
	return slices.IndexFunc(c, func(column csvColumn) bool { return column.name == name })
}

func (c csvColumns) names() (names []string) {
	for _, column := range c {
		names = append(names, column.name)
	}
	return names
}

// A rowField is a column's field in the one variable that serves all rows, so that
// the way to it is found once, as far as the first pointer.
type rowField struct {
	start reflect.Value
	rest  []int
}

func (c csvColumn) in(row reflect.Value) rowField {
	f := rowField{row, c.path}
	for len(f.rest) > 0 && f.start.Kind() == reflect.Struct {
		f = rowField{f.start.Field(f.rest[0]), f.rest[1:]}
	}
	return f
}

// get returns false if the field lies behind a nil pointer.
func (f *rowField) get() (reflect.Value, bool) {
	v := f.start
	for _, i := range f.rest {
		if v = reflect.Indirect(v); !v.IsValid() {
			return v, false
		}
		v = v.Field(i)
	}
	return v, true
}

// reach returns the field, and makes the structs that it lies in.
func (f *rowField) reach() reflect.Value {
	v := f.start
	for _, i := range f.rest {
		if v.Kind() == reflect.Pointer && v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		v = reflect.Indirect(v).Field(i)
	}
	return v
}
