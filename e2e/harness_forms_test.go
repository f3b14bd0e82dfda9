package e2e

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"github.com/PuerkitoBio/goquery"
)

// userPassword is every user's first password.
const userPassword = "correct horse battery"

// typed is what a user puts in a form's inputs, by name. A checkbox takes "on" or "".
type typed = map[string]string

// surfer is a browser without JavaScript: it keeps cookies, follows redirects
// and sends forms as a page has them.
type surfer struct {
	client
	jar http.CookieJar
}

func (n *node) surfer() surfer {
	jar, err := cookiejar.New(nil)
	must(n.t, err)
	return surfer{client: n.visitor(), jar: jar}
}

// on returns the same browser, as a balancer would send it to another node.
func (s surfer) on(n *node) surfer {
	s.node = n
	return s
}

// sending returns the same browser, which also sends the given header.
func (s surfer) sending(name, value string) surfer {
	s.client = s.with(name, value)
	return s
}

// passwordPath returns the path of the one-time link in the greeting, or "".
func (n *node) passwordPath() string { return n.secret(`(/-/set-password/\S+)`) }

// firstAdmin sets the admin's password at the link in the greeting.
func (n *node) firstAdmin() surfer {
	n.t.Helper()
	return n.surfer().choosePassword(n.passwordPath())
}

func (s surfer) choosePassword(oneTimeURL string) surfer {
	s.node.t.Helper()
	s.open(oneTimeURL).press("Save and sign in", typed{"password": userPassword}).at("/-/")
	return s
}

// invite adds a member, and returns the browser in which they are signed in.
func (s surfer) invite(name string) surfer {
	s.node.t.Helper()
	return s.node.surfer().choosePassword(s.open("/-/users").press("Add the user", typed{"name": name}).text(".copyable code"))
}

func (s surfer) signIn(name, password string) screen {
	s.node.t.Helper()
	return s.open("/-/sign-in").press("Sign in", typed{"name": name, "password": password})
}

func (s surfer) signedIn() bool {
	s.node.t.Helper()
	return s.open("/-/").ok().address.Path == "/-/"
}

// token returns the secret that this sign-in's forms carry.
func (s surfer) token() string {
	s.node.t.Helper()
	return s.open("/-/keys").at("/-/keys").value("token")
}

// open takes a path, or a URL whose host it ignores.
func (s surfer) open(address string) screen {
	s.node.t.Helper()
	return s.load("GET", address, nil)
}

func (s surfer) load(method, address string, form url.Values) screen {
	t := s.node.t
	t.Helper()
	u, err := url.Parse(address)
	must(t, err)
	r := s.ask(method, u.RequestURI(), form)
	if next := r.header.Get("Location"); strings.HasPrefix(next, "/") {
		return s.open(next)
	}
	document, err := goquery.NewDocumentFromReader(strings.NewReader(r.body))
	must(t, err)
	return screen{reply: r, by: s, address: u, dom: document.Selection}
}

// ask makes one request, and follows no redirect.
func (s surfer) ask(method, path string, form url.Values) reply {
	s.node.t.Helper()
	c, place := s.client, &url.URL{Scheme: "http", Host: s.node.address, Path: path}
	for _, cookie := range s.jar.Cookies(place) {
		c = c.with("Cookie", cookie.String())
	}
	if method == "POST" {
		c = c.with("Content-Type", "application/x-www-form-urlencoded")
	}
	r := c.do(method, path, form.Encode())
	s.jar.SetCookies(place, (&http.Response{Header: r.header}).Cookies())
	return r
}

// screen is a page that a surfer has loaded.
type screen struct {
	reply
	by      surfer
	address *url.URL
	dom     *goquery.Selection
}

func (p screen) ok() screen { return p.has(200) }

func (p screen) has(status int) screen {
	p.t.Helper()
	if p.status != status {
		p.t.Fatalf("%s: got %d, want %d: %s", p.request, p.status, status, p.text("[role=alert], .narrow"))
	}
	return p
}

// at expects that all went well, and led to the given path.
func (p screen) at(path string) screen {
	p.t.Helper()
	if got := p.has(200).address.EscapedPath(); got != path {
		p.t.Fatalf("the browser is at %s, want %s", got, path)
	}
	return p
}

func (p screen) says(parts ...string) screen {
	p.t.Helper()
	contains(p.t, p.request, p.text("main"), parts...)
	return p
}

// refuses expects a problem beside one input, and no other.
func (p screen) refuses(status int, input string, parts ...string) screen {
	p.t.Helper()
	faulty := p.has(status).dom.Find("[aria-invalid]")
	equal(p.t, p.request+": the input at fault", faulty.AttrOr("name", p.text("[role=alert]")), input)
	equal(p.t, p.request+": the number of problems", p.dom.Find("[role=alert]").Length(), 1)
	equal(p.t, p.request+": folds that hide "+input, faulty.ParentsFiltered("details:not([open])").Length(), 0)
	contains(p.t, "the problem of "+input, p.text(`[id="`+faulty.AttrOr("aria-describedby", "")+`"]`), parts...)
	return p
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func (p screen) text(selector string) string { return strings.Join(p.texts(selector), " ") }

func (p screen) texts(selector string) []string {
	return p.dom.Find(selector).Map(func(_ int, e *goquery.Selection) string { return squeeze(e.Text()) })
}

// value returns what an input would send.
func (p screen) value(name string) string { return valuesOf(p.dom).Get(name) }

// row narrows the page to the entry of a list that has the given text.
func (p screen) row(text string) screen {
	p.dom = p.dom.Find("main li").FilterFunction(func(_ int, e *goquery.Selection) bool { return strings.Contains(e.Text(), text) })
	return p
}

func (p screen) labelled(selector, label string) *goquery.Selection {
	p.t.Helper()
	found := p.dom.Find(selector).FilterFunction(func(_ int, e *goquery.Selection) bool { return squeeze(e.Text()) == label })
	if found.Length() == 0 {
		p.t.Fatalf("%s has no <%s> %q: %.500s", p.request, selector, label, squeeze(p.dom.Text()))
	}
	return found.First()
}

func (p screen) follow(label string) screen {
	p.t.Helper()
	return p.by.open(p.labelled("a", label).AttrOr("href", ""))
}

// press fills in a button's form, whose other inputs stay as they are, and sends it.
func (p screen) press(label string, input typed) screen {
	p.t.Helper()
	button := p.labelled("button", label)
	form := button.Closest("form")
	values := valuesOf(form)
	for name, value := range input {
		control := form.Find(`[name="` + name + `"]`)
		if control.Length() == 0 || control.Is("select") && control.Find(`[value="`+value+`"]`).Length() == 0 {
			p.t.Fatalf("%s: the form of %q has no input %s that takes %q", p.request, label, name, value)
		}
		if values.Set(name, value); value == "" && control.Is("[type=checkbox]") {
			values.Del(name)
		}
	}
	if name, ok := button.Attr("name"); ok {
		values.Set(name, button.AttrOr("value", ""))
	}
	action := button.AttrOr("formaction", form.AttrOr("action", p.address.RequestURI()))
	if form.Is("[method=post]") {
		return p.by.load("POST", action, values)
	}
	path, _, _ := strings.Cut(action, "?")
	return p.by.open(path + "?" + values.Encode())
}

func valuesOf(form *goquery.Selection) url.Values {
	values := url.Values{}
	for _, control := range form.Find("input[name], select[name]").EachIter() {
		name := control.AttrOr("name", "")
		switch {
		case control.Is("select"):
			values.Add(name, control.Find("[selected]").AttrOr("value", control.Find("option").AttrOr("value", "")))
		case !control.Is("[type=checkbox]"):
			values.Add(name, control.AttrOr("value", ""))
		case control.Is("[checked]"):
			values.Add(name, "on")
		}
	}
	return values
}
