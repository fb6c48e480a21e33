package main

import (
	"context"
	"errors"
	"fmt"
)

// maxCents keeps the conversion within an int64.
const maxCents = 1e12

type payment struct {
	ID       string `json:"id" csv:"id"`
	Account  string `json:"account" csv:"account"`
	Cents    *int64 `json:"cents" csv:"cents"`
	Currency string `json:"currency" csv:"currency"`
}

func validate(r *row) (*row, error) {
	switch {
	case r.ID == "":
		return nil, errors.New(`"id" is missing`)
	case r.Account == "":
		return nil, errors.New(`"account" is missing`)
	case r.Cents == nil:
		return nil, errors.New(`"cents" is missing`)
	case *r.Cents < -maxCents || *r.Cents > maxCents:
		return nil, fmt.Errorf(`"cents" is %d, beyond ±%d`, *r.Cents, int64(maxCents))
	}
	return r, nil
}

// eurosPerThousand holds made-up rates.
var eurosPerThousand = map[string]int64{"EUR": 1000, "USD": 920, "GBP": 1170, "CHF": 1050}

// toEuros stands in for a call to a service that quotes rates. It rounds toward zero.
func toEuros(_ context.Context, r *row) (*row, error) {
	rate, known := eurosPerThousand[r.Currency]
	if !known {
		return nil, fmt.Errorf("no rate for the currency %q", r.Currency)
	}
	r.euroCents = *r.Cents * rate / 1000
	return r, nil
}
