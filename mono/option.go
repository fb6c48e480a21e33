package mono

import "github.com/millrace-go/millrace/operators"

// An Option adjusts [Mono.And] or a zip. It is the same type as flux.Option.
type Option = operators.Option

// DelayErrors lets the other Monos finish when one fails. The errors are joined.
func DelayErrors() Option { return operators.DelayErrors() }
