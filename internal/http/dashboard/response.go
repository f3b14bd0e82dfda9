package dashboard

import (
	"bytes"
	"crypto/rand"
	"errors"
	"mime"
	"net/http"
	"strings"

	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/http/page"
)

// render answers with the page in templates/NAME.html, which reads data as .Data. The page is buffered, so an error
// in a template leaves the response unwritten.
func (r *request) render(name string, data any) error {
	v := view{
		request: r,
		Data:    data,
		Form:    r.form,
		Flash:   r.takeFlash(),
		FormID:  rand.Text(),
	}
	return r.renderView(name, v)
}

func (r *request) renderView(name string, v view) error {
	var body bytes.Buffer
	if err := r.dashboard.templates[name]().ExecuteTemplate(&body, "layout", v); err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.w.WriteHeader(r.status)
	_, _ = body.WriteTo(r.w)
	return nil
}

// redirect answers with 303 See Other. The next page shows the request's warning and the flash message, if there are
// any. The result is always nil, so that a handler can end with "return r.redirect(...)".
func (r *request) redirect(path, flash string) error {
	flash = strings.TrimSpace(r.warning + " " + flash)
	if flash != "" {
		r.setFlash(flash)
	}
	r.w.Header().Set("Location", path)
	r.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// send answers with a body that is not a page, such as an image.
func (r *request) send(contentType string, body []byte) {
	r.w.Header().Set("Content-Type", contentType)
	_, _ = r.w.Write(body)
}

// sendDownload answers with a file that the browser saves under the given name.
func (r *request) sendDownload(fileName, contentType string, body []byte) {
	disposition := mime.FormatMediaType("attachment", map[string]string{"filename": fileName})
	r.w.Header().Set("Content-Disposition", disposition)
	r.send(contentType, body)
}

// rejectForm shows a form again with the values that were submitted, and with err beside the input that caused it.
// show is the handler of the page that has the form.
func (r *request) rejectForm(err error, show handler) error {
	r.form.setError(r.recordError(err))
	return show(r)
}

// errorPage is the data of error.html.
type errorPage struct {
	Title   string
	Message string
	Unsaved []string // The inputs that the user had changed in an edit form, which cannot be shown again.
}

// renderError answers with the error page, or with plain text if even that cannot be rendered.
func (r *request) renderError(err error) {
	message := page.Sentence(r.recordError(err).Error())
	data := errorPage{Title: http.StatusText(r.status), Message: message, Unsaved: r.form.changedInputs()}
	if errors.Is(err, link.ErrNotFound) {
		data.Title = "No such link"
		data.Message = "It has been deleted, or the address is wrong."
	}
	if err := r.render("error", data); err != nil {
		http.Error(r.w, message, r.status)
	}
}

// recordError sets the status and headers of the response for an error, and notes the error for the log if it is the
// server's fault. It returns the part of the error that is safe to show.
func (r *request) recordError(err error) *httpx.HTTPError {
	httpError := httpx.HandleError(r.ctx, r.w.Header(), err)
	r.status = httpError.Status
	if r.status == http.StatusUnauthorized {
		// 401 asks for HTTP authentication, which a sign-in form is not.
		r.status = http.StatusForbidden
	}
	return &httpError
}
