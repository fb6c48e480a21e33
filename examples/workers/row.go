package main

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"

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

type row struct {
	payment
	line      string
	euroCents int64
}

// A badRowError is why a row can never be stored.
type badRowError struct{ error }

// Is keeps JetStream from delivering the row again.
func (badRowError) Is(target error) bool { return target == jetstream.ErrPermanent }

func enrich(_ context.Context, m message) (*row, error) {
	r := &row{line: m.line}
	err := json.Unmarshal(m.text, &r.payment)
	if err == nil {
		r.euroCents, err = r.inEuros()
	}
	if err != nil {
		return nil, badRowError{err}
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
