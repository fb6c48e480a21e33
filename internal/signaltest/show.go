package signaltest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Show formats value as %v does, but with what its pointers point to in place of
// addresses, because that is what elements are compared by.
func Show(value any) string { return show(reflect.ValueOf(&value).Elem(), nil) }

// A visit is a pointer, map or slice that is being shown. Meeting it again is a cycle.
type visit struct {
	address uintptr
	of      reflect.Type
}

func show(v reflect.Value, path []visit) string {
	kind := v.Kind()
	if kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice {
		here := visit{v.Pointer(), v.Type()}
		if slices.Contains(path, here) {
			return "<cycle>"
		}
		path = append(path, here)
	}
	var parts []string
	switch {
	case formatsItself(v):
	case kind == reflect.Interface && !v.IsNil():
		return show(v.Elem(), path)
	case kind == reflect.Pointer && !v.IsNil():
		return "&" + show(v.Elem(), path)
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			parts = append(parts, show(field, path))
		}
		return "{" + strings.Join(parts, " ") + "}"
	case kind == reflect.Slice, kind == reflect.Array:
		for i := range v.Len() {
			parts = append(parts, show(v.Index(i), path))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case kind == reflect.Map:
		for key, element := range v.Seq2() {
			parts = append(parts, show(key, path)+":"+show(element, path))
		}
		slices.Sort(parts)
		return "map[" + strings.Join(parts, " ") + "]"
	}
	return fmt.Sprint(v)
}

func formatsItself(v reflect.Value) bool {
	if !v.CanInterface() {
		return false
	}
	switch v.Interface().(type) {
	case fmt.Formatter, fmt.Stringer, error:
		return true
	}
	return false
}
