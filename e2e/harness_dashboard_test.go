package e2e

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"github.com/PuerkitoBio/goquery"
)

// formInput is what a user enters in a form, by the name of each input. A checkbox
// takes "on" to check it and "" to clear it.
type formInput = map[string]string

// htmlBrowser imitates a browser without JavaScript. It keeps cookies, follows
// redirects within the site, and submits forms with the values that the page gave
// them. Copies of an htmlBrowser share their cookies.
type htmlBrowser struct {
	client
	jar http.CookieJar
}

// newBrowser returns a browser that is not signed in.
func (n *node) newBrowser() htmlBrowser {
	jar, err := cookiejar.New(nil)
	must(n.t, err)
	return htmlBrowser{client: n.visitor(), jar: jar}
}

// onNode returns a copy that sends its requests to another node, as a load balancer might.
func (b htmlBrowser) onNode(n *node) htmlBrowser {
	b.node = n
	return b
}

// with returns a copy that also sends the given header.
func (b htmlBrowser) with(name, value string) htmlBrowser {
	b.client = b.client.with(name, value)
	return b
}

// setPasswordPath returns the path of the one-time link that sets the admin's
// first password, or "" if the node has issued none.
func (n *node) setPasswordPath() string {
	return n.findInFirstStartFile(`(/-/set-password/\S+)`)
}

// setUpAdmin sets the admin's first password, and returns a browser that is signed in as the admin.
func (n *node) setUpAdmin() htmlBrowser {
	n.t.Helper()
	return n.newBrowser().setPassword(n.setPasswordPath())
}

// setPassword opens a one-time link and sets userPassword there, which signs the browser in.
func (b htmlBrowser) setPassword(oneTimeURL string) htmlBrowser {
	b.node.t.Helper()
	b.open(oneTimeURL).submit("Save and sign in", formInput{"password": userPassword}).expectPath("/-/")
	return b
}

// invite adds a member, and returns a new browser that is signed in as that member.
func (b htmlBrowser) invite(name string) htmlBrowser {
	b.node.t.Helper()
	oneTimeURL := b.open("/-/users").submit("Add the user", formInput{"name": name}).text(".copyable code")
	return b.node.newBrowser().setPassword(oneTimeURL)
}

// signIn submits the sign-in form and returns the next page, whether or not it succeeded.
func (b htmlBrowser) signIn(name, password string) htmlPage {
	b.node.t.Helper()
	return b.open("/-/sign-in").submit("Sign in", formInput{"name": name, "password": password})
}

// signedIn reports whether the dashboard opens without a redirect to the sign-in page.
func (b htmlBrowser) signedIn() bool {
	b.node.t.Helper()
	return b.open("/-/").expectOK().url.Path == "/-/"
}

// sessionCookie returns the cookie of a browser that is signed in.
func (b htmlBrowser) sessionCookie() *http.Cookie {
	b.node.t.Helper()
	for _, cookie := range b.jar.Cookies(&url.URL{Scheme: "http", Host: b.node.address, Path: "/-/"}) {
		if cookie.Name == "atajo_sign_in" {
			return cookie
		}
	}
	b.node.t.Fatal("the browser has no session cookie")
	return nil
}

// csrfToken returns the token that the forms of the browser's session carry.
func (b htmlBrowser) csrfToken() string {
	b.node.t.Helper()
	return b.open("/-/keys").expectPath("/-/keys").inputValue("token")
}

// open loads a page with GET. The address is a path, or a URL whose host is ignored.
func (b htmlBrowser) open(address string) htmlPage {
	b.node.t.Helper()
	return b.load("GET", address, nil)
}

// load sends a request, follows redirects to paths on the same site, and parses the final page.
func (b htmlBrowser) load(method, address string, form url.Values) htmlPage {
	t := b.node.t
	t.Helper()
	parsed, err := url.Parse(address)
	must(t, err)
	r := b.request(method, parsed.RequestURI(), form)
	if location := r.header.Get("Location"); strings.HasPrefix(location, "/") {
		return b.open(location)
	}
	document, err := goquery.NewDocumentFromReader(strings.NewReader(r.body))
	must(t, err)
	return htmlPage{response: r, browser: b, url: parsed, dom: document.Selection}
}

// request sends one request with the browser's cookies, and stores those that the
// response sets. It does not follow redirects.
func (b htmlBrowser) request(method, path string, form url.Values) response {
	b.node.t.Helper()
	cookieURL := &url.URL{Scheme: "http", Host: b.node.address, Path: path}
	c := b.client
	for _, cookie := range b.jar.Cookies(cookieURL) {
		c = c.with("Cookie", cookie.String())
	}
	if method == "POST" {
		c = c.with("Content-Type", formContentType)
	}
	r := c.do(method, path, form.Encode())
	b.jar.SetCookies(cookieURL, (&http.Response{Header: r.header}).Cookies())
	return r
}

// htmlPage is a page that an htmlBrowser has loaded. Its selectors are CSS selectors.
type htmlPage struct {
	response
	browser htmlBrowser // The browser that follows the page's links and submits its forms.
	url     *url.URL    // The page's address, after redirects.
	dom     *goquery.Selection
}

// expect stops the test, and prints the page's error message, unless the page has the given status.
func (p htmlPage) expect(status int) htmlPage {
	p.t.Helper()
	if p.status != status {
		p.t.Fatalf("%s: got %d, want %d: %s", p.request, p.status, status, p.text("[role=alert], .narrow"))
	}
	return p
}

func (p htmlPage) expectOK() htmlPage {
	p.t.Helper()
	return p.expect(200)
}

// expectPath stops the test unless the browser ended up at path, with the status 200.
func (p htmlPage) expectPath(path string) htmlPage {
	p.t.Helper()
	p.expectOK()
	if got := p.url.EscapedPath(); got != path {
		p.t.Fatalf("the browser is at %s, want %s", got, path)
	}
	return p
}

// expectText expects the page's <main> element to contain each of the parts.
func (p htmlPage) expectText(parts ...string) htmlPage {
	p.t.Helper()
	contains(p.t, p.request, p.text("main"), parts...)
	return p
}

// expectFieldError expects the page to show exactly one error. The error must
// belong to the named input and contain each of the parts, and the input must not
// be hidden in a closed <details> element.
func (p htmlPage) expectFieldError(status int, input string, parts ...string) htmlPage {
	p.t.Helper()
	p.expect(status)
	invalid := p.dom.Find("[aria-invalid]")
	// If no input is marked as invalid, the failure shows the page's error instead.
	equal(p.t, p.request+": the invalid input", invalid.AttrOr("name", p.text("[role=alert]")), input)
	equal(p.t, p.request+": the number of errors", p.dom.Find("[role=alert]").Length(), 1)
	closedParents := invalid.ParentsFiltered("details:not([open])")
	equal(p.t, p.request+": closed <details> around "+input, closedParents.Length(), 0)
	messageID := invalid.AttrOr("aria-describedby", "")
	contains(p.t, "the error of "+input, p.text(`[id="`+messageID+`"]`), parts...)
	return p
}

// text returns the text of all elements that match a selector, joined by spaces.
func (p htmlPage) text(selector string) string {
	return strings.Join(p.texts(selector), " ")
}

// texts returns the text of each element that matches a selector.
func (p htmlPage) texts(selector string) []string {
	return p.dom.Find(selector).Map(func(_ int, element *goquery.Selection) string {
		return collapseSpace(element.Text())
	})
}

// inputValue returns the value that the named input would submit.
func (p htmlPage) inputValue(name string) string {
	return formValues(p.dom).Get(name)
}

// row returns the page narrowed to the list items that contain text, so that
// follow and submit use the links and buttons there.
func (p htmlPage) row(text string) htmlPage {
	p.dom = p.dom.Find("main li").FilterFunction(func(_ int, item *goquery.Selection) bool {
		return strings.Contains(item.Text(), text)
	})
	return p
}

// findByLabel returns the first element with the given tag whose whole text is label.
func (p htmlPage) findByLabel(tag, label string) *goquery.Selection {
	p.t.Helper()
	found := p.dom.Find(tag).FilterFunction(func(_ int, element *goquery.Selection) bool {
		return collapseSpace(element.Text()) == label
	})
	if found.Length() == 0 {
		p.t.Fatalf("%s has no <%s> %q: %.500s", p.request, tag, label, collapseSpace(p.dom.Text()))
	}
	return found.First()
}

// follow opens the link that has the given label.
func (p htmlPage) follow(label string) htmlPage {
	p.t.Helper()
	return p.browser.open(p.findByLabel("a", label).AttrOr("href", ""))
}

// submit fills in the form of the button that has the given label, presses the
// button and returns the next page. Inputs that are not named keep their values.
func (p htmlPage) submit(label string, input formInput) htmlPage {
	p.t.Helper()
	button := p.findByLabel("button", label)
	form := button.Closest("form")
	values := formValues(form)
	for name, value := range input {
		control := form.Find(`[name="` + name + `"]`)
		lacksOption := control.Is("select") && control.Find(`[value="`+value+`"]`).Length() == 0
		if control.Length() == 0 || lacksOption {
			p.t.Fatalf("%s: the form of %q has no input %s that takes %q", p.request, label, name, value)
		}
		if value == "" && control.Is("[type=checkbox]") {
			values.Del(name)
		} else {
			values.Set(name, value)
		}
	}
	if name, ok := button.Attr("name"); ok {
		values.Set(name, button.AttrOr("value", ""))
	}

	action := button.AttrOr("formaction", form.AttrOr("action", p.url.RequestURI()))
	if form.Is("[method=post]") {
		return p.browser.load("POST", action, values)
	}
	path, _, _ := strings.Cut(action, "?")
	return p.browser.open(path + "?" + values.Encode())
}

// formValues returns what a browser would submit for the inputs within an element.
func formValues(form *goquery.Selection) url.Values {
	values := url.Values{}
	for _, control := range form.Find("input[name], select[name]").EachIter() {
		name := control.AttrOr("name", "")
		switch {
		case control.Is("select"):
			firstOption := control.Find("option").AttrOr("value", "")
			values.Add(name, control.Find("[selected]").AttrOr("value", firstOption))
		case !control.Is("[type=checkbox]"):
			values.Add(name, control.AttrOr("value", ""))
		case control.Is("[checked]"):
			values.Add(name, control.AttrOr("value", "on"))
		}
	}
	return values
}
