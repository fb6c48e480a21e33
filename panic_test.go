package millrace_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace"
)

func TestOnlyPlusVPrintsThePanicsStack(t *testing.T) {
	err := &millrace.PanicError{Value: "boom", Stack: []byte("goroutine 1")}
	assert.Equal(t, "millrace: panic: boom\ngoroutine 1", fmt.Sprintf("%+v", err))
	assert.Equal(t, `millrace: panic: boom, millrace: panic: boom, "millrace: panic: boom"`, fmt.Sprintf("%v, %[1]s, %[1]q", err))
}
