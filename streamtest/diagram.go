package streamtest

import (
	"fmt"
	"time"
	"unicode"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/signaltest"
)

// Frame is the time that one character of a marble diagram stands for.
const Frame = time.Second

// A marble is a signal and when it is due.
type marble[T any] struct {
	signaltest.Signal[T]
	due time.Duration
}

// A legend gives the element that a letter stands for.
type legend[T any] func(letter rune) (T, bool)

func letters(letter rune) (string, bool) { return string(letter), true }

func legendOf[T any](elements map[rune]T) legend[T] {
	return func(letter rune) (T, bool) {
		element, ok := elements[letter]
		return element, ok
	}
}

// parse returns the marbles of a diagram, and the time that it covers.
func parse[T any](diagram string, lookUp legend[T]) (marbles []marble[T], length time.Duration, err error) {
	invalid := func(format string, args ...any) error {
		return fmt.Errorf("%w: marble diagram %q: %s", millrace.ErrInvalidArgument, diagram, fmt.Sprintf(format, args...))
	}
	grouped := false
	for _, symbol := range diagram {
		switch {
		case unicode.IsSpace(symbol):
			continue
		case symbol == '(' && !grouped, symbol == ')' && grouped:
			grouped = !grouped
		case symbol == '(', symbol == ')', symbol == '-' && grouped:
			return nil, 0, invalid("%q is out of place", symbol)
		case symbol == '-':
		case len(marbles) > 0 && marbles[len(marbles)-1].Kind.Terminal():
			return nil, 0, invalid("%q comes after the end", symbol)
		default:
			signal, ok := signalFor(symbol, lookUp)
			if !ok {
				return nil, 0, invalid("%q is not in the legend", symbol)
			}
			marbles = append(marbles, marble[T]{signal, length})
		}
		if !grouped {
			length += Frame
		}
	}
	if grouped {
		return nil, 0, invalid("a group is not closed")
	}
	return marbles, length, nil
}

func signalFor[T any](symbol rune, lookUp legend[T]) (signaltest.Signal[T], bool) {
	switch symbol {
	case '|':
		return signaltest.Signal[T]{Kind: signaltest.Complete}, true
	case '#':
		return signaltest.Signal[T]{Kind: signaltest.Error, Err: ErrMarble}, true
	default:
		element, ok := lookUp(symbol)
		return signaltest.Signal[T]{Kind: signaltest.Next, Element: element}, ok
	}
}
