package dashboard

import (
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/accounts"
	"atajo/internal/service/authz"
)

// view is the dot of a page's templates. Its exported fields and methods are all that they know of the request.
type view struct {
	request *request

	Data   any    // The page's own struct, such as linksPage. It is nil for a page that needs none.
	Form   *form  // The values and the error of the page's form.
	Flash  string // The flash message that the previous request left, if any.
	FormID string // Tells the forms of this copy of the page from those of any other.
}

// User returns the user who is signed in, or nil.
func (v view) User() *auth.Account {
	if v.request.principal.Anonymous() {
		return nil
	}
	return &v.request.principal.Account
}

// CSRFToken returns the token that the page's forms must submit.
func (v view) CSRFToken() string { return v.request.csrfToken() }

// Warning returns why the page is shown instead of the result of a form, or "".
func (v view) Warning() string { return v.request.warning }

// AnswersPost reports whether the page is the response to a form.
func (v view) AnswersPost() bool { return v.request.isPost() }

// Can reports whether the user may do an action, so that a page offers only what will work. Templates name the
// action by its string, as in {{if .Can "importLinks"}}.
func (v view) Can(action authz.Action) bool { return authz.Can(v.request.principal, action) }

// CanChange reports whether the user may edit and delete a link.
func (v view) CanChange(l *link.Link) bool {
	return authz.AuthorizeLinkChange(v.request.principal, l) == nil
}

// CanEditLinksOf reports whether the user's role lets them edit the links of this link's owner, were it not locked.
func (v view) CanEditLinksOf(l *link.Link) bool {
	return authz.CanFor(v.request.principal, authz.EditLinks, l.Owner)
}

// CanCreateKey reports whether the user may give an account a key with the given scope.
func (v view) CanCreateKey(holder auth.Account, scope auth.Scope) bool {
	return authz.AuthorizeNewKey(v.request.principal, scope) == nil && authz.AuthorizeKeyHolder(holder, scope) == nil
}

// URL returns the path and query of this page.
func (v view) URL() string { return v.request.http.URL.RequestURI() }

// PathHasPrefix reports whether the path of this page begins with prefix.
func (v view) PathHasPrefix(prefix string) bool {
	return strings.HasPrefix(v.request.http.URL.Path, prefix)
}

// IsWithinTab reports whether this page belongs to the entry of the settings' menu that leads to path.
func (v view) IsWithinTab(path string) bool {
	if path == blocksPath && (v.PathHasPrefix(blockedURLsPath) || v.PathHasPrefix(blocklistsPath)) {
		return true
	}
	return v.PathHasPrefix(path)
}

// Section returns the entry of the main menu that this page belongs to, or "" if it belongs to none.
func (v view) Section() string {
	isNotFound := v.request.http.Pattern == "/"
	switch {
	case v.request.http.URL.Path == homePath || v.PathHasPrefix("/-/links/"),
		v.PathHasPrefix(bulkPath) || v.PathHasPrefix(tagsPath):
		return "links"
	case v.PathHasPrefix("/-/overview"):
		return "overview"
	case isNotFound || v.PathHasPrefix("/-/shorten") || v.PathHasPrefix(accounts.ResetPath):
		return ""
	default:
		return "settings"
	}
}

// Zone returns the name of the user's time zone.
func (v view) Zone() string { return v.request.zone.String() }

// Date formats the date of t in the user's time zone.
func (v view) Date(t time.Time) string { return t.In(v.request.zone).Format("2 Jan 2006") }

// Time formats the date and time of t in the user's time zone.
func (v view) Time(t time.Time) string { return t.In(v.request.zone).Format("2 Jan 2006, 15:04") }
