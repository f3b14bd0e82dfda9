package dashboard

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	"atajo/internal/http/httpx"
	"atajo/internal/service/authz"
	"atajo/internal/service/transfer"
)

const (
	// maxInputBytes is the part of an upload that is reserved for the inputs other than files.
	maxInputBytes = 64 << 10
	// maxFileBytes is the total size of the files that a form accepts.
	maxFileBytes = transfer.MaxUploadBytes - maxInputBytes
)

// uploadForm describes one of the forms that have files.
type uploadForm struct {
	action   authz.Action // Who may send it with a large body.
	tooLarge string       // What to do about an upload that is too large.
}

// uploadFormOf returns the form with files that a request submits, and whether there is one.
func uploadFormOf(r *http.Request) (uploadForm, bool) {
	switch r.Method + " " + r.URL.Path {
	case "POST " + transferPath:
		return uploadForm{authz.ImportLinks, "choose smaller files, or use the command “atajo import”"}, true
	case "POST " + blocklistsPath:
		return uploadForm{authz.ManageBlocks, "split it into several lists"}, true
	default:
		return uploadForm{}, false
	}
}

// isUpload reports whether a request submits a form that has files.
func isUpload(r *http.Request) bool {
	_, ok := uploadFormOf(r)
	return ok
}

// BodyLimit returns how large the body of a request may be, or zero for the server's usual limit. The server
// calls it with the request's headers, before it reads the body. Only a user who is signed in and may send the form
// can make the server hold a large body in memory. It returns an error if the session cannot be checked.
func (d *Dashboard) BodyLimit(head *http.Request) (httpx.BodyLimit, error) {
	form, ok := uploadFormOf(head)
	if !ok {
		return httpx.BodyLimit{}, nil
	}
	ctx, cancel := context.WithTimeout(head.Context(), httpx.RequestTimeout)
	defer cancel()
	principal, err := d.authenticateSession(ctx, head, readCookie(head, sessionCookie))
	switch {
	case httpx.IsServerFault(err):
		return httpx.BodyLimit{}, err
	case err != nil || !authz.Can(principal, form.action):
		return httpx.BodyLimit{}, nil
	default:
		return httpx.BodyLimit{Bytes: transfer.MaxUploadBytes, AccountID: principal.Account.ID}, nil
	}
}

// readUpload returns the inputs and the files of a form. Unlike http.Request.ParseMultipartForm, it writes
// no temporary files. If a file is cut short, it returns no files. A form that is not multipart has only inputs,
// which the caller must have parsed with ParseForm.
func readUpload(r *http.Request) (url.Values, []transfer.UploadedFile) {
	parts, err := r.MultipartReader()
	if err != nil {
		return r.PostForm, nil
	}
	// All files share one buffer. It has room for the whole body, so it is never reallocated.
	var contents bytes.Buffer
	contents.Grow(int(max(0, r.ContentLength)) + bytes.MinRead)

	values := url.Values{}
	var files []transfer.UploadedFile
	for {
		part, err := parts.NextPart()
		if err != nil {
			return values, files
		}
		if part.FormName() != "file" {
			// If this read fails, so does the next call of NextPart.
			value, _ := io.ReadAll(io.LimitReader(part, maxInputBytes))
			values.Add(part.FormName(), string(value))
			continue
		}

		start := contents.Len()
		if _, err := contents.ReadFrom(part); err != nil {
			return values, nil
		}
		// The name is stored with the upload, and PostgreSQL accepts neither NUL bytes nor invalid UTF-8.
		name := strings.ToValidUTF8(strings.ReplaceAll(part.FileName(), "\x00", ""), "")
		values.Add("file", name)
		if name != "" { // A browser sends a nameless part if no file was chosen.
			files = append(files, transfer.UploadedFile{Name: name, Content: contents.Bytes()[start:]})
		}
	}
}
