package kafka

import "github.com/twmb/franz-go/pkg/kgo"

// A Record is one record of a partition. Its flow commits it.
type Record struct {
	*kgo.Record

	block  *block
	number int64 // in its partition's window
}

// HeaderMap returns the headers by key. To continue the trace that they name, pass
// otel.ElementHeaders((*kafka.Record).HeaderMap) to otel.New.
func (r *Record) HeaderMap() map[string][]string {
	headers := make(map[string][]string, len(r.Headers))
	for _, h := range r.Headers {
		headers[h.Key] = append(headers[h.Key], string(h.Value))
	}
	return headers
}
