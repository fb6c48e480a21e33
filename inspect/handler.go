package inspect

import (
	"crypto/sha256"
	_ "embed" // for the page
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"strings"
)

var (
	//go:embed page/index.html
	markup string
	//go:embed page/style.css
	style string

	//go:embed page/dom.js
	domScript string
	//go:embed page/figures.js
	figuresScript string
	//go:embed page/stages.js
	stagesScript string
	//go:embed page/cards.js
	cardsScript string
	//go:embed page/live.js
	liveScript string
)

// ServeHTTP answers GET with the page or, given ?format=json, with the [Report].
// It ignores the path, so it can be mounted anywhere.
func (in *Inspector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "the inspector is read-only", http.StatusMethodNotAllowed)
		return
	}
	// A write fails only when the client has gone.
	switch r.URL.Query().Get("format") {
	case "json":
		header.Set("Content-Type", "application/json")
		_ = json.MarshalWrite(w, in.Report(), jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true), json.Deterministic(true))
	case "":
		script := strings.Join([]string{`"use strict";`, domScript, figuresScript, stagesScript, cardsScript, liveScript}, "\n")
		header.Set("Content-Type", "text/html; charset=utf-8")
		header.Set("Content-Security-Policy", fmt.Sprintf(
			"default-src 'none'; connect-src 'self'; img-src data:; style-src %s; script-src %s", digest(style), digest(script)))
		_, _ = io.WriteString(w, strings.NewReplacer("{{style}}", style, "{{script}}", script).Replace(markup))
	default:
		http.Error(w, `format must be "json" or left out`, http.StatusBadRequest)
	}
}

func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
