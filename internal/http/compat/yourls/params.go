package yourls

import (
	"io"
	"mime"
	"net/http"
	"net/url"

	"atajo/internal/http/httpx"
)

// formMemory is more than a body can hold, so no part of a form goes to a file.
const formMemory = 2 << 20

// params are those of the query and of the body. As in PHP, the last value wins.
type params map[string]string

// readParams returns what it could read even with an error, so that the
// refusal can take the format that was asked for.
func readParams(r *http.Request) (params, error) {
	p := params{}
	query, err := httpx.ParseQuery(r.URL.RawQuery)
	if p.add(query); err != nil || r.ContentLength == 0 {
		return p, err
	}
	form, err := readForm(r)
	p.add(form)
	return p, err
}

func (p params) add(values url.Values) {
	for name, all := range values {
		p[name] = all[len(all)-1]
	}
}

func readForm(r *http.Request) (url.Values, error) {
	unreadable := httpx.NewError(http.StatusBadRequest, "the body is not a form; send application/x-www-form-urlencoded or multipart/form-data")
	switch mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType {
	case "application/x-www-form-urlencoded", "":
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, err
		}
		return httpx.ParseQuery(string(body))
	case "multipart/form-data":
		parts, err := r.MultipartReader()
		if err != nil {
			return nil, unreadable
		}
		form, err := parts.ReadForm(formMemory)
		if err != nil {
			return nil, unreadable
		}
		return form.Value, form.RemoveAll()
	default:
		return nil, unreadable
	}
}
