package dashboard

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/service/accounts"
	"atajo/internal/storage/sqldb"
)

// usersPage is the data of users.html.
type usersPage struct {
	listPage[sqldb.UserDetails]
	PasswordLink *newSecret // The one-time link that was just made for a user to set a password, or nil.
}

// CanResetPassword reports whether the signed-in admin may give a user a one-time link for a new password.
func (v view) CanResetPassword(user sqldb.UserDetails) bool {
	return accounts.CheckReset(v.request.principal, user) == nil
}

// IsAnyMoving reports whether the links of a user on the page are being moved.
func (p usersPage) IsAnyMoving() bool {
	return slices.ContainsFunc(p.Items, func(user sqldb.UserDetails) bool { return user.Reassignment != nil })
}

// initial returns the first letter of a name in upper case, for an avatar.
func initial(name string) string {
	for _, letter := range name {
		return strings.ToUpper(string(letter))
	}
	return ""
}

func (d *Dashboard) showUsers(r *request) error {
	users, err := d.Users.ListDetails(r.ctx, r.principal, r.pageRequest(paging.DefaultLimit))
	if err != nil {
		return err
	}
	return r.render("users", usersPage{listPage: newListPage(r, users), PasswordLink: r.takeSecret()})
}

func (d *Dashboard) createUser(r *request) error {
	user, err := d.Users.Create(r.ctx, r.principal, r.form.trimmed("name"), auth.Role(r.form.Get("role")))
	if err != nil {
		return r.rejectForm(err, d.showUsers)
	}
	if d.Sessions.Methods().NoPassword {
		return r.redirect(r.returnPath(usersPath), "Added "+user.Name+".")
	}
	return d.invite(r, user)
}

// userHandler serves a route whose path names a user.
type userHandler func(*request, sqldb.UserDetails) error

// withUser looks up the user for a handler. If the handler returns a conflict, it shows the ways to resolve that.
func (d *Dashboard) withUser(h userHandler) handler {
	return func(r *request) error {
		user, err := d.Users.Details(r.ctx, r.principal, r.http.PathValue("name"))
		if err != nil {
			return r.refuse(err, refusal{Title: "No such user", Back: r.backTo(usersPath, "users")})
		}
		err = h(r, user)
		if errs.KindOf(err) != errs.KindConflict {
			return err
		}
		return r.refuse(err, refusal{
			Title: "Nothing was done to " + user.Name,
			Links: remediesFor(r, user),
			Back:  r.backTo(usersPath, "users"),
		})
	}
}

// remediesFor returns the pages that help when an action on a user is refused.
func remediesFor(r *request, user sqldb.UserDetails) []pageLink {
	action := path.Base(r.http.URL.Path)
	switch {
	case action == "reset" && r.isSelf(user):
		return []pageLink{{Label: "Change your password", Path: passwordPath}}
	case action == "delete" && user.OwnsLinks && !user.LastAdmin:
		userPath := usersPath + "/" + url.PathEscape(user.Name)
		links := []pageLink{
			{Label: "Choose who gets them…", Path: r.withBack(userPath + "/delete")},
			{Label: "Show their links", Path: linksOwnedBy(user.Name)},
		}
		deactivate := pageLink{Label: "Deactivate them instead…", Path: r.withBack(userPath + "/deactivate")}
		return append(links, linkIf(!user.Deactivated, deactivate)...)
	default:
		return nil // The list of users has the action that is needed first.
	}
}

func linksOwnedBy(name string) string { return withQuery(homePath, url.Values{"owner": {name}}) }

func (r *request) isSelf(user sqldb.UserDetails) bool { return user.ID == r.principal.Account.ID }
