package redirect

import (
	"bytes"
	"mime"
	"mime/multipart"
	"strings"

	"atajo/internal/core/link"
)

// maxMultipartBytes limits a multipart form. A password form is far smaller.
const maxMultipartBytes = 16 << 10

// formValue returns the first value of a field in the request's body, which may be a multipart or a URL-encoded form.
// It returns "" if there is no such field, or the body is no form.
func (r *Request) formValue(name string) string {
	mediaType, params, _ := mime.ParseMediaType(r.contentType)
	switch mediaType {
	case "application/x-www-form-urlencoded":
		return urlEncodedValue(unsafeString(r.Body), name)
	case "multipart/form-data":
		return multipartValue(r.Body, params["boundary"], name)
	default:
		return ""
	}
}

// countFormFields returns the number of fields in a body in which formValue has found one.
func (r *Request) countFormFields() int {
	mediaType, params, _ := mime.ParseMediaType(r.contentType)
	if mediaType != "multipart/form-data" {
		return bytes.Count(r.Body, []byte("&")) + 1
	}
	parts := multipart.NewReader(bytes.NewReader(r.Body), params["boundary"])
	for count := 0; ; count++ {
		if _, err := parts.NextPart(); err != nil {
			return count
		}
	}
}

// urlEncodedValue keeps a ";" and a stray "%", which url.ParseQuery rejects. Passwords have them, and
// "curl -d password=..." does not escape them.
func urlEncodedValue(body, name string) string {
	for pair := range strings.SplitSeq(body, "&") {
		if key, value, _ := strings.Cut(pair, "="); key == name {
			return string(link.AppendUnescaped(nil, strings.ReplaceAll(value, "+", " ")))
		}
	}
	return ""
}

func multipartValue(body []byte, boundary, name string) string {
	if len(body) > maxMultipartBytes {
		return ""
	}
	// The whole form fits in the memory that it is allowed, so ReadForm writes no temporary file.
	form, err := multipart.NewReader(bytes.NewReader(body), boundary).ReadForm(maxMultipartBytes)
	if err != nil || len(form.Value[name]) == 0 {
		return ""
	}
	return form.Value[name][0]
}
