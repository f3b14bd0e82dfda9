package dashboard

import (
	"net/url"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/accounts"
	"atajo/internal/service/authz"
)

// view is what a template gets.
type view struct {
	*call
	Notice string // of what the last request did
	Data   data
}

// User is the user who is signed in, or nil.
func (c *call) User() *auth.User {
	if c.caller.Anonymous() {
		return nil
	}
	return &c.caller.User
}

// Can reports whether the user may do an action, so that a page offers only what will work.
func (c *call) Can(action authz.Action) bool { return authz.Can(c.caller, action) }

// CanChange reports whether the user may edit and delete a link.
func (c *call) CanChange(l *link.Link) bool { return authz.AuthorizeLinkChange(c.caller, l) == nil }

// CanCreateKey reports whether the user may create a key with the given scope.
func (c *call) CanCreateKey(scope auth.Scope) bool {
	return authz.AuthorizeNewKey(c.caller, scope) == nil
}

// Zone is the name of the zone in which times are shown.
func (c *call) Zone() string { return c.zone.String() }

// Here is the path and query of this page.
func (c *call) Here() string { return c.r.URL.RequestURI() }

// With is Here with some parameters changed. An empty value removes one.
func (c *call) With(pairs ...string) string {
	query := c.r.URL.Query()
	for i := 0; i+1 < len(pairs); i += 2 {
		if query.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			query.Del(pairs[i])
		}
	}
	return withQuery(c.r.URL.EscapedPath(), query)
}

func withQuery(path string, query url.Values) string {
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

// Under reports whether this page is at or below a path.
func (c *call) Under(path string) bool { return strings.HasPrefix(c.r.URL.Path, path) }

// Section names the entry of the main menu that this page belongs to.
func (c *call) Section() string {
	switch {
	case c.r.URL.Path == "/-/" || c.Under("/-/links/"):
		return "links"
	case c.Under("/-/overview"):
		return "overview"
	case c.r.Pattern == "/" || c.Under("/-/shorten") || c.Under(accounts.ResetPath):
		return ""
	}
	return "settings"
}

// Date writes a day in the viewer's zone.
func (c *call) Date(t time.Time) string { return t.In(c.zone).Format("2 Jan 2006") }

// Time writes a moment in the viewer's zone.
func (c *call) Time(t time.Time) string { return t.In(c.zone).Format("2 Jan 2006, 15:04") }
