package dashboard

import (
	"net/url"
	"strings"
	"time"
)

// A flash message tells the user what a POST did. A cookie carries it across the redirect, and the next page shows it
// once. A new secret, such as an API key, reaches its page in the same way, so that no URL ever holds it.
const (
	flashCookie    = "atajo_notice"
	secretCookie   = "atajo_new_secret" //nolint:gosec // This is the cookie's name.
	flashLifetime  = time.Minute
	maxFlashLength = 300 // In characters. Browsers drop a cookie that is too large.
)

// refreshHeader marks the requests with which the script updates the counts on an open page.
const refreshHeader = "X-Refresh"

func (r *request) isRefresh() bool { return r.http.Header.Get(refreshHeader) != "" }

func (r *request) setFlash(message string) {
	r.setCookie(flashCookie, truncate(maxFlashLength, message), flashLifetime)
}

// takeFlash returns the pending flash message, if any, and deletes its cookie. A background refresh leaves the
// message pending, because the script would not show it.
func (r *request) takeFlash() string {
	message := readCookie(r.http, flashCookie)
	if message == "" || r.isRefresh() {
		return ""
	}
	r.deleteCookie(flashCookie)
	return message
}

// newSecret is a secret that has just been made, and can be shown only once.
type newSecret struct {
	Name  string // The key or the user that it belongs to.
	Value string
}

// redirectWithSecret redirects to a page that calls takeSecret.
func (r *request) redirectWithSecret(path string, secret newSecret) error {
	page, _, _ := strings.Cut(path, "?")
	values := url.Values{
		"page":   {page},
		"viewer": {r.principal.Account.Name},
		"name":   {secret.Name},
		"value":  {secret.Value},
	}
	r.setCookie(secretCookie, values.Encode(), flashLifetime)
	return r.redirect(path, "")
}

// takeSecret returns the secret that redirectWithSecret left for this page, or nil, and deletes its cookie. Another
// user who has signed in to the same browser meanwhile gets nil.
func (r *request) takeSecret() *newSecret {
	values, err := url.ParseQuery(readCookie(r.http, secretCookie))
	if err != nil || values.Get("page") != r.http.URL.Path {
		return nil
	}
	r.deleteCookie(secretCookie)
	if values.Get("viewer") != r.principal.Account.Name {
		return nil
	}
	return &newSecret{Name: values.Get("name"), Value: values.Get("value")}
}
