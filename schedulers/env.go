package schedulers

import (
	"log/slog"
	"os"
	"strconv"
)

// The shared schedulers read these once, at first use.
const (
	envParallelWorkers = "MILLRACE_PARALLEL_WORKERS"
	envElasticWorkers  = "MILLRACE_ELASTIC_WORKERS"
	envElasticQueue    = "MILLRACE_ELASTIC_QUEUE_PER_WORKER"
)

// envCount returns the number in an environment variable. A malformed one is
// logged and not fatal, because the first use may be deep inside a request.
func envCount(variable string, least, fallback int) int {
	text := os.Getenv(variable)
	if text == "" {
		return fallback
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least {
		slog.Error("millrace: ignoring a malformed environment variable",
			"variable", variable, "value", text, "want", "a whole number of at least "+strconv.Itoa(least), "using", fallback)
		return fallback
	}
	return n
}
