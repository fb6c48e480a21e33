package main

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strconv"

	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/contrib/jetstream"
	"github.com/millrace-go/millrace/flux"
)

// maxCents keeps the conversion within an int64.
const maxCents = 1e12

// eurosPerThousand stands in for a service that quotes rates.
var eurosPerThousand = map[string]int64{"EUR": 1000, "USD": 920, "GBP": 1170, "CHF": 1050}

type payment struct {
	ID       string `json:"id"`
	Account  string `json:"account"`
	Cents    *int64 `json:"cents"`
	Currency string `json:"currency"`
}

// A row embeds its message, so that Consume can settle it.
type row struct {
	*jetstream.Message
	payment
	line      int64
	euroCents int64
	rejection error // if set, the row is stored as a dead letter
}

func enrich(_ context.Context, m *jetstream.Message) (*row, error) {
	line, err := strconv.ParseInt(m.Header(lineHeader), 10, 64)
	if err != nil {
		return nil, fmt.Errorf("reading the header %s: %w", lineHeader, err)
	}
	r := &row{Message: m, line: line}
	if r.rejection = json.Unmarshal(m.Data(), &r.payment); r.rejection == nil {
		r.euroCents, r.rejection = r.inEuros()
	}
	return r, nil
}

func (p payment) inEuros() (cents int64, err error) {
	rate, known := eurosPerThousand[p.Currency]
	switch {
	case p.ID == "" || p.Account == "" || p.Cents == nil:
		return 0, errors.New(`a payment needs "id", "account" and "cents"`)
	case *p.Cents < -maxCents || *p.Cents > maxCents:
		return 0, fmt.Errorf(`"cents" is out of range: %d`, *p.Cents)
	case !known:
		return 0, fmt.Errorf("no rate for the currency %q", p.Currency)
	}
	return *p.Cents * rate / 1000, nil
}

// madeUp sends count payments, of which every thousandth has no rate.
func madeUp(count int) flux.Flux[connect.Line] {
	return flux.Range(1, count).Map(func(n int) connect.Line {
		currency := "USD"
		if n%1000 == 0 {
			currency = "XXX"
		}
		text := fmt.Sprintf(`{"id":"p%d","account":"a%d","cents":%d,"currency":%q}`, n, n%97, n%10_000, currency)
		return connect.Line{Number: int64(n), Text: text}
	})
}
