package yourls

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"strings"

	"atajo/internal/http/httpx"
)

const maxCallbackLength = 128

// format is the encoding in which a client wants its response.
type format struct {
	name     string
	callback string // for JSONP, the name of the function to call
}

// formatOf returns the format that a request asks for, which is XML by default. If it returns an error, it also returns
// a format in which that error can safely be sent.
func formatOf(in params) (format, error) {
	name, given := in["format"]
	if !given {
		name = "xml"
	}
	callback := cmp.Or(in["callback"], in["jsonp"])
	if name == "jsonp" && !isFunctionName(callback) {
		return format{name: "json"}, httpx.NewError(http.StatusBadRequest,
			"callback must name a function, such as done or app.done")
	}
	return format{name: name, callback: callback}, nil
}

// isFunctionName reports whether name consists of ASCII identifiers with dots between them. The callback is copied into
// a script, so accepting anything more would let a client make this origin serve code of the client's choice.
func isFunctionName(name string) bool {
	if len(name) > maxCallbackLength {
		return false
	}
	for part := range strings.SplitSeq(name, ".") {
		if !isIdentifier(part) {
			return false
		}
	}
	return true
}

func isIdentifier(text string) bool {
	for i, c := range text {
		isLetter := ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z') || c == '_' || c == '$'
		isLaterDigit := i > 0 && '0' <= c && c <= '9'
		if !isLetter && !isLaterDigit {
			return false
		}
	}
	return text != ""
}

// write sends a response. Any unknown format means "simple", even "JSON" in upper case, and some clients rely on that.
func (f format) write(w http.ResponseWriter, result response) {
	writeHeader := func(mediaType string) {
		w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
		w.WriteHeader(result.status)
	}
	switch f.name {
	case "xml":
		writeHeader("application/xml")
		_, _ = io.WriteString(w, xml.Header)
		_ = xml.NewEncoder(w).EncodeElement(result.fields, xmlElement("root"))
	case "json":
		writeHeader("application/json")
		_ = json.NewEncoder(w).Encode(result.fields)
	case "jsonp":
		writeHeader("application/javascript")
		body, _ := json.Marshal(result.fields) // Encoding strings and numbers cannot fail.
		_, _ = fmt.Fprintf(w, "%s(%s)", f.callback, body)
	default:
		writeHeader("text/plain")
		_, _ = io.WriteString(w, result.simple)
	}
}
