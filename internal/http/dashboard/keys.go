package dashboard

import (
	"fmt"
	"strconv"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/service/accounts"
	"atajo/internal/service/authz"
)

// keysPage is the data of keys.html, which lists the API keys of one user or team, or everybody's.
type keysPage struct {
	listPage[auth.Key]
	Path         string       // The first page of this list.
	Holder       auth.Account // The user or the team that a new key is for.
	IsEverybodys bool
	NewKey       *newSecret // The key that was just created, or nil.
}

// KeysURLOf returns the URL of an account's keys.
func (v view) KeysURLOf(account auth.Account) string { return v.request.keysURL(account) }

// IsExpired reports whether a key has stopped working.
func (v view) IsExpired(key auth.Key) bool { return key.IsExpired(time.Now()) }

// keyFilter returns whose keys the page is about. A user who has selected a team that they do not manage gets their
// own, unless the URL asks for the team's keys in particular.
func (r *request) keyFilter() (accounts.KeyFilter, error) {
	team := r.http.URL.Query().Get("team")
	switch {
	case team != "":
		return accounts.KeyFilter{Team: team}, nil
	case r.selected.Unknown != "":
		return accounts.KeyFilter{}, errs.NotFound("there is no user or team named %.80q", r.selected.Unknown)
	case !r.canForSelected(authz.ManageKeys):
		return accounts.KeyFilter{}, nil
	case r.selected.IsTeam():
		return accounts.KeyFilter{Team: r.selected.Name}, nil
	default:
		return accounts.KeyFilter{User: r.selected.Name}, nil
	}
}

func (d *Dashboard) showKeys(r *request) error {
	if err := r.checkParams([]string{ownerParam, "team"}, []string{afterParam, beforeParam}); err != nil {
		return err
	}
	filter, err := r.keyFilter()
	if err != nil {
		return err
	}
	keys, err := d.Keys.List(r.ctx, r.principal, filter, r.pageRequest(paging.DefaultLimit))
	if err != nil {
		return err
	}
	page := keysPage{
		listPage: newListPage(r, keys),
		Path:     r.keysURL(r.selected.Account),
		Holder:   r.selected.Account,
		NewKey:   r.takeSecret(),
	}
	if filter == (accounts.KeyFilter{}) {
		page.Holder = r.principal.Account
		page.IsEverybodys = authz.DefaultOwners(r.principal).All()
	}
	return r.render("keys", page)
}

func (d *Dashboard) createKey(r *request) error {
	filter, err := r.keyFilter()
	if err != nil {
		return err
	}
	expiresAt, err := r.form.parseTime("expiresAt")
	if err != nil {
		return r.rejectForm(err, d.showKeys)
	}
	key, secret, err := d.Keys.Create(r.ctx, r.principal, accounts.KeyRequest{
		User:      filter.User,
		Team:      filter.Team,
		Name:      r.form.trimmed("name"),
		Scope:     auth.Scope(r.form.Get("scope")),
		ExpiresAt: expiresAt,
		RateLimit: r.form.trimmed("rateLimit"),
	})
	if err != nil {
		return r.rejectForm(err, d.showKeys)
	}
	return r.redirectWithSecret(r.keysURL(r.selected.Account), newSecret{Name: key.Name, Value: secret})
}

func (d *Dashboard) askToRevokeKey(r *request) error {
	key, err := d.findKey(r)
	if err != nil {
		return r.refuse(err, refusal{Title: "No such key", Back: r.backTo(keysPath, "keys")})
	}
	page := confirmPage{
		Title: "Revoke " + describeKey(key) + "?",
		Text: fmt.Sprintf("It has the %s scope, and was made on %s. Whatever uses it stops working at once.",
			key.Scope, view{request: r}.Time(key.CreatedAt)),
		Button:     "Revoke the key",
		CancelPath: r.returnPath(r.keysURL(r.selected.Account)),
	}
	if key.Account.ID != r.principal.Account.ID {
		page.Notes = append(page.Notes, "It belongs to "+key.Account.Name+".")
	}
	if key.Prefix != "" {
		page.Notes = append(page.Notes, "Its secret begins with "+key.Prefix+".")
	}
	if !key.LastUsedAt.IsZero() {
		page.Notes = append(page.Notes, "It was last used on "+view{request: r}.Time(key.LastUsedAt)+".")
	}
	return r.render("confirm", page)
}

func (d *Dashboard) revokeKey(r *request) error {
	key, err := d.findKey(r)
	if err != nil {
		return err
	}
	if err := d.Keys.Revoke(r.ctx, r.principal, key.ID); err != nil {
		return err
	}
	return r.redirect(r.returnPath(r.keysURL(r.selected.Account)), "Revoked "+describeKey(key)+".")
}

// findKey returns the key that the request's path names. If it is a team's, it selects that team.
func (d *Dashboard) findKey(r *request) (auth.Key, error) {
	id, _ := strconv.ParseInt(r.http.PathValue("id"), 10, 64) // A malformed ID gives 0, which no key has.
	key, err := d.Keys.Get(r.ctx, r.principal, id)
	if errs.KindOf(err) == errs.KindNotFound {
		return auth.Key{}, errs.NotFound("there is no such key; it may have been revoked already")
	}
	if key.Account.IsTeam() {
		r.selected = selectedOwner{Account: key.Account}
	}
	return key, err
}

func describeKey(key auth.Key) string {
	if key.Name == "" {
		return "the unnamed key"
	}
	return "the key “" + key.Name + "”"
}
