package main

import (
	"context"
	"encoding/json/v2"
	"path/filepath"
	"strings"

	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
)

// A format reads the rows of a file that are not blank, and parses one.
type format struct {
	read  func(connect.Input, ...connect.LineOption) flux.Flux[connect.Row[payment]]
	parse func(context.Context, *row) (*row, error)
}

func formatOf(file string) format {
	switch strings.ToLower(filepath.Ext(file)) {
	case ".csv", ".tsv":
		return csvFormat
	}
	return jsonLinesFormat
}

var csvFormat = format{
	read:  connect.NumberedCSV[payment],
	parse: func(_ context.Context, r *row) (*row, error) { return validate(r) },
}

var jsonLinesFormat = format{
	read: func(input connect.Input, options ...connect.LineOption) flux.Flux[connect.Row[payment]] {
		return connect.NumberedLines(input, options...).MapNotNull(func(line connect.Line) (connect.Row[payment], bool) {
			return connect.Row[payment]{Line: line}, strings.TrimSpace(line.Text) != ""
		})
	},
	parse: func(_ context.Context, r *row) (*row, error) {
		if err := json.Unmarshal([]byte(r.text), &r.payment); err != nil {
			return nil, err
		}
		return validate(r)
	},
}
