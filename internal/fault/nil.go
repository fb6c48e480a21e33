package fault

import "reflect"

// NotNil is [Args.Given] for an interface, which may also hold a nil pointer.
func (a Args) NotNil(argument string, value any) Args {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Pointer && v.IsNil() {
		return a.complain(argument + " is a nil " + v.Type().String())
	}
	return a.Given(argument, value != nil)
}
