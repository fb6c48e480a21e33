package mono

import (
	"time"

	"github.com/millrace-go/millrace/operators"
)

// Delay has the value 0 once delay has passed since the subscription. The value
// waits for demand, and comes from the timer's goroutine.
func Delay(delay time.Duration) Mono[int64] { return wrap(operators.Delay(delay)) }
