package dashboard

import (
	"bytes"
	"context"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/http/httpx"
	"atajo/internal/http/page"
	"atajo/internal/service/transfer"
)

// call is one request, and what its answer needs. Templates see it too.
type call struct {
	*Dashboard
	ctx context.Context
	w   http.ResponseWriter
	r   *http.Request

	caller auth.Principal
	zone   *time.Location // the viewer's
	status int

	// Form is what was sent with a POST, or else in the query.
	Form    *form
	uploads []transfer.UploadedFile
}

func newCall(d *Dashboard, w http.ResponseWriter, r *http.Request) *call {
	c := &call{Dashboard: d, ctx: r.Context(), w: w, r: r, status: http.StatusOK, Form: &form{Values: r.URL.Query()}}
	if c.posted() {
		_ = r.ParseForm() // what cannot be read is missed later, by name
		c.Form.Values = r.PostForm
		if r.URL.Path == transferPath {
			c.Form.Values, c.uploads = readUpload(r)
		}
	}
	c.zone = zoneNamed(c.cookie(zoneCookie))
	return c
}

func (c *call) posted() bool { return c.r.Method == http.MethodPost }

// zoneNamed falls back on UTC.
func zoneNamed(name string) *time.Location {
	if zone, err := time.LoadLocation(name); err == nil && zone != time.Local {
		return zone
	}
	return time.UTC
}

// data is what one page shows.
type data map[string]any

// show renders a page whole before it sends any of it.
func (c *call) show(name string, d data) error {
	var b bytes.Buffer
	if err := c.templates[name].ExecuteTemplate(&b, "layout", view{call: c, Notice: c.takeNotice(), Data: d}); err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	c.w.WriteHeader(c.status)
	_, _ = b.WriteTo(c.w)
	return nil
}

// send answers with a file. With a name, the browser saves it.
func (c *call) send(contentType, name string, body []byte) error {
	c.w.Header().Set("Content-Type", contentType)
	c.offerAs(name)
	_, _ = c.w.Write(body)
	return nil
}

func (c *call) offerAs(name string) {
	if name != "" {
		c.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	}
}

// explain sets the status for an error, and returns what is safe to say of it.
func (c *call) explain(err error) *httpx.HTTPError {
	refusal := httpx.HandleError(c.Log, c.w.Header(), c.r.Pattern, err)
	if c.status = refusal.Status; c.status == http.StatusUnauthorized {
		c.status = http.StatusForbidden // a form is no HTTP authentication
	}
	return &refusal
}

func (c *call) showError(err error) {
	message := page.Sentence(c.explain(err).Error())
	if c.show("error", data{"Title": http.StatusText(c.status), "Message": message}) != nil {
		http.Error(c.w, message, c.status)
	}
}

// refuse shows a form's page again, with what was typed and what is wrong with it.
func (c *call) refuse(err error, showPage func() error) error {
	c.Form.fail(c.explain(err))
	return showPage()
}

// goTo ends a request that has done its work. The next page shows the notice.
func (c *call) goTo(path, notice string) error {
	if notice != "" {
		c.leaveNotice(notice)
	}
	c.w.Header().Set("Location", path)
	c.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// finish is goTo, unless the work has failed.
func (c *call) finish(err error, path, notice string) error {
	if err != nil {
		return err
	}
	return c.goTo(path, notice)
}

// back returns the dashboard page that the form names, or else fallback.
func (c *call) back(fallback string) string {
	path := c.Form.Get("back")
	u, err := url.ParseRequestURI(path)
	if err != nil || !strings.HasPrefix(path, "/-/") || strings.ContainsAny(path, `\# `) {
		return fallback
	}
	// A browser follows "/-/../abc" to a short link, which may lead anywhere.
	for segment := range strings.SplitSeq(u.EscapedPath(), "/") {
		if name, _ := url.PathUnescape(segment); name == ".." {
			return fallback
		}
	}
	return path
}

// question asks whether to do something that cannot be undone.
type question struct {
	Title, Text, Button string
	Cancel              string // the page to go back to
}

// confirm asks first, and runs do when the same form comes back confirmed.
func (c *call) confirm(q question, do func() error) error {
	if c.Form.Has("confirmed") {
		return do()
	}
	return c.show("confirm", data{"Question": q})
}
