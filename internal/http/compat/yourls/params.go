package yourls

import (
	"cmp"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"

	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
)

// maxFormMemory exceeds the server's limit on a body, so that no part of a multipart form is written to a file.
const maxFormMemory = 2 << 20

// params holds the parameters of a request's query and of its body. As in PHP, the last value of a name wins, and the
// body comes after the query.
type params map[string]string

// readParams returns the parameters of a request. If it returns an error, it also returns those that it could read, so
// that the error can be sent in the format that they ask for.
func readParams(r *http.Request) (params, error) {
	in := params{}
	query, err := httpx.ParseQuery(r.URL.RawQuery)
	in.add(query)
	if err != nil || r.ContentLength == 0 {
		return in, err
	}
	form, err := readForm(r)
	in.add(form)
	return in, err
}

func (in params) add(values url.Values) {
	for name, all := range values {
		in[name] = all[len(all)-1]
	}
}

// nonNegativeInt returns the value of a numeric parameter, or 0 if it is absent or empty.
func (in params) nonNegativeInt(name string) (int, error) {
	n, err := strconv.Atoi(cmp.Or(in[name], "0"))
	if err != nil || n < 0 {
		return 0, errs.Invalid(name, "must be a whole number from 0")
	}
	return n, nil
}

// readForm parses the body of a request. A body without a Content-Type is taken to be URL-encoded.
func readForm(r *http.Request) (url.Values, error) {
	errNotForm := httpx.NewError(http.StatusBadRequest,
		"the body is not a form; send application/x-www-form-urlencoded or multipart/form-data")
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch mediaType {
	case "application/x-www-form-urlencoded", "":
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, err
		}
		return httpx.ParseQuery(string(body))
	case "multipart/form-data":
		parts, err := r.MultipartReader()
		if err != nil {
			return nil, errNotForm
		}
		form, err := parts.ReadForm(maxFormMemory)
		if err != nil {
			return nil, errNotForm
		}
		return form.Value, form.RemoveAll()
	default:
		return nil, errNotForm
	}
}
