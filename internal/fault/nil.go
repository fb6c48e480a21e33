package fault

import "reflect"

// NotNil is [Args.Given] for an interface, which may also hold a nil pointer.
func (a Args) NotNil(argument string, value any) Args {
	if IsNilPointer(value) {
		return a.complain(argument, " is a nil "+reflect.TypeOf(value).String())
	}
	return a.Given(argument, value != nil)
}

// IsNilPointer reports whether an interface holds a nil pointer.
func IsNilPointer(value any) bool {
	v := reflect.ValueOf(value)
	return v.Kind() == reflect.Pointer && v.IsNil()
}
