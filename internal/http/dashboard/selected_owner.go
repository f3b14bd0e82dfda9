package dashboard

import (
	"cmp"
	"net/url"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
)

// ownerParam is the query parameter that names the user or the team whose links a page is about. The choice lives in
// the URL and not in a cookie, so that two tabs can show different teams, and a URL can be shared.
const ownerParam = "owner"

// selectedOwner is the user or the team whose links a page is about. The layout shows it in the switch, and keeps it in
// the navigation. Its zero value is the default: the user's own links, or everybody's for an admin.
type selectedOwner struct {
	auth.Account
	// Unknown is the name in the URL, if no account that the user may see has it. Account is then zero.
	Unknown string
}

// selectOwnerInURL selects the owner that the URL names. It is called for every request, and the handler of a page that
// belongs to a team in another way may select that team afterwards.
func (d *Dashboard) selectOwnerInURL(r *request) error {
	query := r.http.URL.Query()
	name := query.Get(ownerParam)
	if r.http.URL.Path == keysPath {
		name = cmp.Or(query.Get("team"), name)
	}
	if name == "" || r.principal.Anonymous() {
		return nil
	}
	account, err := d.Owners.Get(r.ctx, r.principal, name)
	if errs.KindOf(err) == errs.KindNotFound {
		r.selected = selectedOwner{Unknown: name}
		return nil
	}
	r.selected = selectedOwner{Account: account}
	return err
}

// findLink returns the link that the URL names, and selects its owner if that is a team. It selects a user only if the
// request has come from the list of that user's links, so that an admin who came from everybody's stays there.
func (d *Dashboard) findLink(r *request) (*link.Link, error) {
	l, err := d.Links.Get(r.ctx, r.principal, r.linkRef())
	if err != nil {
		return nil, err
	}
	r.selected = selectedOwner{}
	if l.Owner == auth.NoOwner {
		return l, nil
	}
	owner, err := d.Owners.Get(r.ctx, r.principal, l.OwnerName)
	if errs.KindOf(err) == errs.KindNotFound {
		return l, nil // The team has just been renamed.
	}
	if err != nil {
		return nil, err
	}
	if owner.IsTeam() || link.Fold(ownerOfOrigin(r.returnPath(""))) == link.Fold(owner.Name) {
		r.selected = selectedOwner{Account: owner}
	}
	return l, nil
}

// ownerOfOrigin returns the owner that a URL names. If the URL has a page to go back to, it returns that page's.
func ownerOfOrigin(address string) string {
	parsed, err := url.ParseRequestURI(address)
	if err != nil {
		return ""
	}
	query := parsed.Query()
	if back := query.Get("back"); back != "" {
		if origin, err := url.ParseRequestURI(back); err == nil {
			query = origin.Query()
		}
	}
	return query.Get(ownerParam)
}

// withOwner returns the URL of a page for the named owner, or for the default one if the name is empty. The remaining
// arguments alternate between the name of a query parameter and its value. An empty value is left out.
func withOwner(path, ownerName string, namesAndValues ...string) string {
	query := url.Values{}
	setParams(query, ownerParam, ownerName)
	setParams(query, namesAndValues...)
	return withQuery(path, query)
}

// canForSelected reports whether the user may do an action for the selected owner, or for themselves if there is none.
func (r *request) canForSelected(action authz.Action) bool {
	accountID := cmp.Or(r.selected.ID, r.principal.Account.ID)
	return r.selected.Unknown == "" && authz.CanFor(r.principal, action, accountID)
}

// Selected returns the owner that the page is about. Its Name is empty if the page is about the default.
func (v view) Selected() selectedOwner { return v.request.selected }

// CanForSelected is like Can, for the selected owner: {{if .CanForSelected "createLinks"}}.
func (v view) CanForSelected(action authz.Action) bool { return v.request.canForSelected(action) }

// WithSelected returns the URL of a page for the selected owner, such as {{.WithSelected "/-/" "tag" "sale"}}.
func (v view) WithSelected(path string, namesAndValues ...string) string {
	return withOwner(path, v.request.selected.Name, namesAndValues...)
}

// KeysURL returns the URL of the selected team's keys if the user manages those, and otherwise of the user's own.
func (v view) KeysURL() string { return v.request.keysURL(v.request.selected.Account) }

func (r *request) keysURL(owner auth.Account) string {
	if owner.IsTeam() && authz.CanFor(r.principal, authz.ManageKeys, owner.ID) {
		return withQuery(keysPath, url.Values{"team": {owner.Name}})
	}
	return withOwner(keysPath, owner.Name)
}
