package fleet

import (
	"fmt"
	"log/slog"
	"os"
	"testing"

	"go.uber.org/goleak"
)

// Main is the TestMain of a broker's package. In a process that a [Fleet] started, it
// runs no test, but calls work with the broker's address.
func Main(m *testing.M, work func(address string) error) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	if address := os.Getenv(addressVariable); address == "" {
		goleak.VerifyTestMain(m)
	} else if err := work(address); err != nil {
		fmt.Fprintln(os.Stderr, "worker:", err)
		os.Exit(1)
	}
}
