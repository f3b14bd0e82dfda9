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

// answer is a reply that has no format yet.
type answer struct {
	status int // 0 for 200
	fields fields
	simple string // all that the simple format shows
}

// fields is an object that keeps its order, on which clients rely for link_1,
// link_2 and so on. A value is a string, a number or more fields.
type fields []field

type field struct {
	name  string
	value any
}

func (fs fields) MarshalJSON() ([]byte, error) {
	members := make([]string, len(fs))
	for i, f := range fs {
		value, err := json.Marshal(f.value)
		if err != nil {
			return nil, err
		}
		members[i] = fmt.Sprintf("%q:%s", f.name, value)
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

func (fs fields) MarshalXML(e *xml.Encoder, start xml.StartElement) error {
	err := e.EncodeToken(start)
	for _, f := range fs {
		err = cmp.Or(err, e.EncodeElement(f.value, element(f.name)))
	}
	return cmp.Or(err, e.EncodeToken(start.End()))
}

func element(name string) xml.StartElement { return xml.StartElement{Name: xml.Name{Local: name}} }

// format is how the caller wants its answer.
type format struct{ name, callback string }

// formatOf returns a format that is safe to write even with an error.
func formatOf(p params) (format, error) {
	name, given := p["format"]
	if !given {
		name = "xml"
	}
	f := format{name: name, callback: cmp.Or(p["callback"], p["jsonp"])}
	if name == "jsonp" && !isFunctionName(f.callback) {
		return format{name: "json"}, httpx.NewError(http.StatusBadRequest, "callback must name a function, such as done or app.done")
	}
	return f, nil
}

// isFunctionName accepts only ASCII identifiers with dots between them, so that
// a caller cannot make this origin serve a script of their own.
func isFunctionName(name string) bool {
	const digits = "0123456789"
	const characters = digits + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$"
	for part := range strings.SplitSeq(name, ".") {
		if part == "" || strings.Contains(digits, part[:1]) || strings.Trim(part, characters) != "" {
			return false
		}
	}
	return len(name) <= maxCallbackLength
}

// write takes any name that it does not know, "JSON" too, for simple. Some clients rely on that.
func (f format) write(w http.ResponseWriter, a answer) {
	begin := func(mediaType string) {
		w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
		w.WriteHeader(cmp.Or(a.status, http.StatusOK))
	}
	switch f.name {
	case "xml":
		begin("application/xml")
		_, _ = io.WriteString(w, xml.Header)
		_ = xml.NewEncoder(w).EncodeElement(a.fields, element("root"))
	case "json":
		begin("application/json")
		_ = json.NewEncoder(w).Encode(a.fields)
	case "jsonp":
		begin("application/javascript")
		body, _ := json.Marshal(a.fields) // strings and numbers cannot fail
		_, _ = fmt.Fprintf(w, "%s(%s)", f.callback, body)
	default:
		begin("text/plain")
		_, _ = io.WriteString(w, a.simple)
	}
}
