package dashboard

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"atajo/internal/http/httpx"
	"atajo/internal/http/reqlog"
	"atajo/internal/service/idempotency"
	"atajo/internal/service/transfer"
)

// Each form has a random ID, which is new whenever its page is rendered. A POST with the ID and the inputs of an
// earlier one is a repeat, as a double-click or a reload causes. It does nothing, and gets the earlier response.
const (
	formIDInput = "form"
	// repeatWindow is how long a repeat is recognised, beyond the time that the first submission may take.
	repeatWindow = 10 * time.Minute
)

// serveOnce is middleware that answers a repeat of a form with the first response. It must run before the session is
// required, because the first submission may have ended that. show is the handler of the page that has the form.
func (d *Dashboard) serveOnce(next, show handler) handler {
	return func(r *request) error {
		if r.form.Get(formIDInput) == "" {
			return next(r)
		}
		// Half of the time is left for showing the form again, if the first submission does not finish.
		timeout := httpx.RequestTimeout / 2
		if isUpload(r.http) {
			timeout = transfer.UploadTimeout
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), timeout)
		defer cancel()

		var response *recordedResponse
		firstResponse, err := d.Idempotency.Do(ctx, r.principal, idempotency.Request{
			Fingerprint: r.fingerprint(),
			Lifetime:    timeout + repeatWindow,
			Serve: func() []byte {
				response = r.record(next)
				return response.encodeIfDone(r.http)
			},
		})
		switch {
		case response != nil:
			if err != nil {
				reqlog.FromContext(r.ctx).Fail(fmt.Errorf("store the outcome of a form: %w", err))
			}
		case err != nil:
			return r.rejectForm(err, show)
		default:
			if err := json.Unmarshal(firstResponse, &response); err != nil {
				return err
			}
		}
		response.sendTo(r.w)
		return nil
	}
}

// fingerprint returns a hash of everything that was submitted, and of where to.
func (r *request) fingerprint() (sum [sha256.Size]byte) {
	hash := sha256.New()
	fmt.Fprintln(hash, r.http.URL.RequestURI(), r.form.Encode())
	for _, file := range r.uploads {
		fmt.Fprintf(hash, "%x\n", sha256.Sum256(file.Content))
	}
	hash.Sum(sum[:0])
	return sum
}

// record calls a handler, and returns its response instead of sending it.
func (r *request) record(h handler) *recordedResponse {
	response := &recordedResponse{Fields: http.Header{}, Status: http.StatusOK}
	recording := *r
	recording.w = response
	if err := h(&recording); err != nil {
		recording.renderError(err)
	}
	return response
}

// recordedResponse is an http.ResponseWriter that keeps the response in memory. It is stored as JSON.
type recordedResponse struct {
	Status int
	Fields http.Header
	Body   []byte
}

func (w *recordedResponse) Header() http.Header    { return w.Fields }
func (w *recordedResponse) WriteHeader(status int) { w.Status = status }

func (w *recordedResponse) Write(p []byte) (int, error) {
	w.Body = append(w.Body, p...)
	return len(p), nil
}

// encodeIfDone returns the response in stored form if it reports success, and otherwise nil. A form that succeeds
// ends in a redirect, except for an import, which shows its report.
func (w *recordedResponse) encodeIfDone(r *http.Request) []byte {
	isDone := w.Status == http.StatusSeeOther || (isUpload(r) && w.Status == http.StatusOK)
	if !isDone {
		return nil
	}
	encoded, _ := json.Marshal(w) // Numbers, strings and bytes cannot fail.
	return encoded
}

func (w *recordedResponse) sendTo(out http.ResponseWriter) {
	cookies := slices.Concat(out.Header()["Set-Cookie"], w.Fields["Set-Cookie"]) // A proxy's session may have begun.
	maps.Copy(out.Header(), w.Fields)
	out.Header()["Set-Cookie"] = cookies
	out.WriteHeader(w.Status)
	_, _ = out.Write(w.Body)
}
