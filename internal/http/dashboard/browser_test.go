package dashboard

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"atajo/internal/testutil/servicetest"
)

// inputs is what a user enters in a form, by the name of each input. A checkbox takes "on" or "".
type inputs = map[string]string

// browser calls the dashboard's handler as a browser without JavaScript would. Its copies share their cookies.
type browser struct {
	site    *site
	host    string
	header  http.Header
	cookies map[string]string
}

// newBrowser returns a browser that is not signed in.
func (s *site) newBrowser() browser {
	return browser{site: s, host: servicetest.Domain, header: http.Header{}, cookies: map[string]string{}}
}

// withHeader returns a copy that also sends a header.
func (b browser) withHeader(name, value string) browser {
	b.header = b.header.Clone()
	b.header.Set(name, value)
	return b
}

// withCookie returns a copy that has its own cookies, with one added.
func (b browser) withCookie(name, value string) browser {
	b.cookies = maps.Clone(b.cookies)
	b.cookies[name] = url.PathEscape(value)
	return b
}

func (b browser) newRequest(method, address string, body io.Reader) *http.Request {
	address, anchor, _ := strings.Cut(address, "#")
	request := httptest.NewRequestWithContext(b.site.t.Context(), method, address, body)
	request.URL.Fragment = anchor // This is for tests to read. A server never gets it.
	request.Host = b.host
	request.Header = b.header.Clone()
	for name, value := range b.cookies {
		request.AddCookie(&http.Cookie{Name: name, Value: value})
	}
	return request
}

// do serves a request, and stores the cookies of the response. It does not follow a redirect.
func (b browser) do(request *http.Request) response {
	t := b.site.t
	t.Helper()
	recorder := httptest.NewRecorder()
	b.site.dashboard.ServeHTTP(recorder, request)
	for _, line := range recorder.Header().Values("Set-Cookie") {
		cookie, err := http.ParseSetCookie(line)
		servicetest.Check(t, err)
		if cookie.MaxAge < 0 {
			delete(b.cookies, cookie.Name)
		} else {
			b.cookies[cookie.Name] = cookie.Value
		}
	}
	document, err := goquery.NewDocumentFromReader(strings.NewReader(recorder.Body.String()))
	servicetest.Check(t, err)
	return response{
		t:       t,
		browser: b,
		url:     request.URL,
		status:  recorder.Code,
		header:  recorder.Header(),
		body:    recorder.Body.String(),
		dom:     document.Selection,
	}
}

func (b browser) get(address string) response {
	b.site.t.Helper()
	return b.do(b.newRequest("GET", address, nil))
}

func (b browser) post(address string, values url.Values) response {
	b.site.t.Helper()
	return b.do(b.newPost(address, values))
}

func (b browser) newPost(address string, values url.Values) *http.Request {
	request := b.newRequest("POST", address, strings.NewReader(values.Encode()))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return request
}

// open is get, but it follows redirects.
func (b browser) open(address string) response {
	b.site.t.Helper()
	return b.get(address).followRedirects()
}

func (b browser) csrfToken() string {
	b.site.t.Helper()
	return b.get("/-/password").expect(200).value("token")
}

func (b browser) isSignedIn() bool {
	b.site.t.Helper()
	return b.open("/-/").expect(200).url.Path == "/-/"
}

// response is what a browser received. Its selectors are CSS selectors.
type response struct {
	t       *testing.T
	browser browser
	url     *url.URL
	status  int
	header  http.Header
	body    string
	dom     *goquery.Selection
}

func (r response) followRedirects() response {
	r.t.Helper()
	if location := r.header.Get("Location"); location != "" {
		return r.browser.open(location)
	}
	return r
}

// expect stops the test unless the response has the given status.
func (r response) expect(status int) response {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("%s: got %d, want %d: %s", r.url, r.status, status, r.text("[role=alert], .narrow"))
	}
	return r
}

func (r response) expectRedirect(location string) {
	r.t.Helper()
	equal(r.t, "the redirect from "+r.url.String(), r.expect(303).header.Get("Location"), location)
}

// expectPath stops the test unless the response is the page at path, with the status 200.
func (r response) expectPath(path string) response {
	r.t.Helper()
	if got := r.expect(200).url.EscapedPath(); got != path {
		r.t.Fatalf("the browser is at %s, want %s", got, path)
	}
	return r
}

// expectText expects the <main> element to contain each of the parts.
func (r response) expectText(parts ...string) response {
	r.t.Helper()
	contains(r.t, r.url.String(), r.text("main"), parts...)
	return r
}

// expectInputError expects exactly one error. It must contain text, and belong to the named input, which must not be
// hidden in a closed <details> element.
func (r response) expectInputError(status int, name, text string) response {
	r.t.Helper()
	invalid := r.expect(status).dom.Find("[aria-invalid]")
	equal(r.t, "the invalid input", invalid.AttrOr("name", ""), name)
	equal(r.t, "the number of errors", len(r.texts("[role=alert]")), 1)
	equal(r.t, "closed <details> around "+name, invalid.ParentsFiltered("details:not([open])").Length(), 0)
	contains(r.t, "the error of "+name, r.text(`[id="`+invalid.AttrOr("aria-describedby", "")+`"][role=alert]`), text)
	return r
}

// texts returns the text of each element that matches a selector, with its white space collapsed.
func (r response) texts(selector string) []string {
	var texts []string
	for _, element := range r.dom.Find(selector).EachIter() {
		texts = append(texts, textOf(element))
	}
	return texts
}

// text returns texts, joined by spaces.
func (r response) text(selector string) string { return strings.Join(r.texts(selector), " ") }

// value returns what the named input would submit.
func (r response) value(name string) string { return submittedValues(r.dom).Get(name) }

// row narrows the page to the list items that contain text, so that follow and submit use the controls there.
func (r response) row(text string) response {
	r.dom = r.dom.Find("main li").FilterFunction(func(_ int, item *goquery.Selection) bool {
		return strings.Contains(item.Text(), text)
	})
	return r
}

// control returns the first element with the given tag whose whole text is label.
func (r response) control(tag, label string) *goquery.Selection {
	r.t.Helper()
	for _, element := range r.dom.Find(tag).EachIter() {
		if textOf(element) == label {
			return element
		}
	}
	r.t.Fatalf("%s has no <%s> %q: %.500s", r.url, tag, label, textOf(r.dom))
	return nil
}

// follow opens the link that has the given label.
func (r response) follow(label string) response {
	r.t.Helper()
	return r.browser.open(r.control("a", label).AttrOr("href", ""))
}

// submit fills in the form of the button that has the given label, presses the button, and follows redirects. Inputs
// that are not named keep the values that the page gave them.
func (r response) submit(label string, entered inputs) response {
	r.t.Helper()
	filled := r.fill(label, entered)
	if filled.isPost {
		return r.browser.post(filled.action, filled.values).followRedirects()
	}
	path, _, _ := strings.Cut(filled.action, "?")
	return r.browser.open(withQuery(path, filled.values))
}

// filledForm is what a browser sends when a button is pressed.
type filledForm struct {
	isPost bool
	action string
	values url.Values
}

// fill is submit, but returns the form instead of sending it.
func (r response) fill(label string, entered inputs) filledForm {
	r.t.Helper()
	button := r.control("button", label)
	form := button.Closest("form")
	values := submittedValues(form)
	for name, value := range entered {
		control := form.Find(`[name="` + name + `"]`)
		lacksOption := control.Is("select") && control.Find(`[value="`+value+`"]`).Length() == 0
		if control.Length() == 0 || lacksOption {
			r.t.Fatalf("%s: the form of %q has no input %s that takes %q", r.url, label, name, value)
		}
		values.Set(name, value)
		if value == "" && control.Is("[type=checkbox]") {
			values.Del(name)
		}
	}
	if name, ok := button.Attr("name"); ok {
		values.Set(name, button.AttrOr("value", ""))
	}

	action := button.AttrOr("formaction", form.AttrOr("action", r.url.RequestURI()))
	return filledForm{isPost: form.Is("[method=post]"), action: action, values: values}
}

// submittedValues returns what a browser would submit for the inputs within an element.
func submittedValues(element *goquery.Selection) url.Values {
	values := url.Values{}
	for _, control := range element.Find("input[name], select[name]").EachIter() {
		name := control.AttrOr("name", "")
		switch {
		case control.Is("select"):
			first := control.Find("option").AttrOr("value", "")
			values.Add(name, control.Find("[selected]").AttrOr("value", first))
		case !control.Is("[type=checkbox]"):
			values.Add(name, control.AttrOr("value", ""))
		case control.Is("[checked]"):
			values.Add(name, control.AttrOr("value", "on"))
		}
	}
	return values
}

func textOf(element *goquery.Selection) string {
	return strings.Join(strings.Fields(element.Text()), " ")
}
