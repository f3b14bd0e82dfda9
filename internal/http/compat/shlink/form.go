package shlink

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
)

// maxFormMemory exceeds the server's limit on a body, so that no part of a multipart form is written to a file.
const maxFormMemory = 2 << 20

// readJSONOrForm decodes the body of a request to create a short URL. A form becomes JSON first, so that the same rules
// hold for both.
func readJSONOrForm(r *http.Request, into *createBody) error {
	form, isForm, err := readForm(r)
	if err != nil {
		return err
	}
	if !isForm {
		return httpx.ReadJSON(r, into)
	}
	fields, err := formFields(form)
	if err != nil {
		return err
	}
	data, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	return httpx.Decode(data, into)
}

// readForm returns the form in a request's body. If the body is no form, it can still be read afterwards.
func readForm(r *http.Request) (form url.Values, isForm bool, err error) {
	mediaType, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch mediaType {
	case "multipart/form-data":
		form, err = readMultipart(multipart.NewReader(r.Body, parameters["boundary"]))
		return form, true, err
	case "application/x-www-form-urlencoded":
		data, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, false, err
		}
		// curl -d gives JSON this media type too.
		start := bytes.TrimLeft(data, "\uFEFF \t\r\n")
		if len(start) == 0 || start[0] == '{' || start[0] == '[' {
			r.Body = io.NopCloser(bytes.NewReader(data))
			return nil, false, nil
		}
		form, err = httpx.ParseQuery(string(data))
		return form, true, err
	default:
		return nil, false, nil
	}
}

func readMultipart(parts *multipart.Reader) (url.Values, error) {
	form, err := parts.ReadForm(maxFormMemory)
	if err != nil {
		return nil, httpx.NewError(http.StatusBadRequest, "the multipart form is malformed; check its boundary")
	}
	if len(form.File) > 0 {
		name := slices.Min(slices.Collect(maps.Keys(form.File)))
		return nil, errs.Invalid(httpx.TruncateName(name), "is a file; send each field as text")
	}
	return form.Value, nil
}

// formFields returns a form as the fields of a createBody. An empty value counts as absent, since a page's form sends
// the inputs that were left blank.
func formFields(form url.Values) (object, error) {
	fields := object{}
	for _, key := range sortedKeys(form) {
		name, _, _ := strings.Cut(key, "[")
		for _, value := range form[key] {
			if !utf8.ValidString(value) {
				return nil, errs.Invalid(httpx.TruncateName(name), "is not valid UTF-8; convert it")
			}
		}
		// As in PHP, the last value wins. Pages rely on that for a checkbox that follows a hidden default.
		value := form[key][len(form[key])-1]
		switch {
		case name == "tags":
		case value == "":
		case name == "deviceLongUrls":
			fields[name] = object{key: value}
		case slices.Contains([]string{"findIfExists", "forwardQuery", "crawlable", "validateUrl"}, key):
			isSet, err := parseBool(key, value)
			if err != nil {
				return nil, err
			}
			fields[key] = isSet
		default:
			fields[key] = value
		}
	}
	if tags := listParam(form, "tags"); len(tags) > 0 {
		fields["tags"] = tags
	}
	return fields, nil
}
