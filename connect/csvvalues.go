package connect

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

// maybeThousands matches a number whose one mark could be a decimal mark or set the thousands apart.
var maybeThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)

// A valueCleaner turns fields as spreadsheets save them into what csvutil decodes.
type valueCleaner struct {
	separator byte
	mark      byte  // the file's decimal mark, once a number has shown it
	padded    bool  // one of the row's fields has spaces around it
	err       error // about a field of the row, which clean has no way to return
}

// clean is the Map of a csvutil.Decoder. Zero has the type that the field is decoded into.
func (c *valueCleaner) clean(field, column string, zero any) string {
	if c.padded && reflect.TypeOf(zero).Kind() != reflect.String {
		field = strings.TrimSpace(field)
	}
	switch zero.(type) {
	case int, int8, int16, int32, int64, uint, uint8, uint16, uint32, uint64:
		if whole, ok := strings.CutSuffix(field, ".0"); ok {
			return whole
		}
		return strings.TrimSuffix(field, ".00") // but not .000, which may be thousands
	case float32, float64:
		if c.separator == ';' { // the separator of the locales that write a decimal comma
			return c.withDecimalPoint(field, column)
		}
	}
	return field
}

func (c *valueCleaner) withDecimalPoint(number, column string) string {
	if strings.Count(number, ".")+strings.Count(number, ",") != 1 {
		return number
	}
	mark := number[strings.IndexAny(number, ".,")]
	cleaned := strings.Replace(number, ",", ".", 1)
	switch {
	case mark == c.mark:
	case maybeThousands.MatchString(number):
		c.err = fmt.Errorf("column %q: %s could have decimals or thousands: save the file with commas between its fields", column, number)
	case c.mark == 0:
		if _, err := strconv.ParseFloat(cleaned, 64); err == nil {
			c.mark = mark
		}
	}
	return cleaned
}
