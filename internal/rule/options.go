package rule

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-go/millrace/internal/fault"
)

// Settings are what the options of one operator have chosen.
type Settings struct {
	Prefetch    int
	DelayErrors bool
	IdleTimeout time.Duration
}

// An Option changes one of the Settings.
type Option struct {
	name  string
	apply func(Settings, fault.Args) (Settings, fault.Args)
}

// NewOption returns the Option called name. Apply checks its argument too.
func NewOption(name string, apply func(Settings, fault.Args) (Settings, fault.Args)) Option {
	return Option{name, apply}
}

// Configure applies the options, each of which must be among those allowed.
func Configure(args fault.Args, prefetch int, options []Option, allowed ...string) (Settings, error) {
	s := Settings{Prefetch: prefetch}
	for _, option := range options {
		if !slices.Contains(allowed, option.name) {
			return s, args.That(false, "an option", strconv.Quote(option.name), "one of "+strings.Join(allowed, ", ")).Err
		}
		s, args = option.apply(s, args)
	}
	return s, args.Err
}
