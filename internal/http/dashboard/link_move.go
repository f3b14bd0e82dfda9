package dashboard

import (
	"strconv"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/service/links"
)

// maxRecipientChoices is how many users and teams a form offers at once. If there are more, it takes a typed name.
const maxRecipientChoices = 500

// movePage is the data of move.html, which gives a link to another owner.
type movePage struct {
	Link       *link.Link
	Teams      []auth.Account
	Users      []auth.Account
	IsComplete bool // Teams and Users have every recipient, so they are choices and not only suggestions.
	CancelPath string
}

// CanMove reports whether the user may give a link away, and can have somebody to give it to.
func (v view) CanMove(l *link.Link) bool {
	return v.HasTeams() && authz.AuthorizeLinkMove(v.request.principal, l) == nil
}

func (d *Dashboard) showMoveLink(r *request) error {
	l, err := d.findLink(r)
	if err != nil {
		return err
	}
	if err := authz.AuthorizeLinkMove(r.principal, l); err != nil {
		return err
	}
	recipients, isComplete, err := d.Owners.Recipients(r.ctx, r.principal, maxRecipientChoices)
	if err != nil {
		return err
	}
	data := movePage{Link: l, IsComplete: isComplete, CancelPath: r.returnToLink(l)}
	for _, account := range recipients {
		if account.ID == l.Owner {
			continue
		}
		if account.IsTeam() {
			data.Teams = append(data.Teams, account)
		} else {
			data.Users = append(data.Users, account)
		}
	}
	return r.render("move", data)
}

func (d *Dashboard) moveLink(r *request) error {
	l, err := d.findLink(r)
	if err != nil {
		return err
	}
	recipient := r.form.trimmed("owner")
	if recipient == "" {
		return r.rejectForm(errs.Invalid("owner", "is required"), d.showMoveLink)
	}
	requireShownOwner := func(current *link.Link) error {
		if r.form.Has(ownerIDInput) && r.form.Get(ownerIDInput) != strconv.FormatInt(current.Owner, 10) {
			return errs.Conflict("", "somebody has moved this link to %q since you opened the page, "+
				"so you have not moved it; you can still do so", current.OwnerName)
		}
		return nil
	}
	moved, err := d.Links.EditIf(r.ctx, r.principal, r.linkRef(), links.Fields{Owner: &recipient}, requireShownOwner)
	if err != nil {
		return r.rejectForm(err, d.showMoveLink)
	}

	message := "Moved " + d.linkName(moved) + " to " + moved.OwnerName + "."
	switch {
	case moved.Owner == l.Owner:
		return r.redirect(r.returnToLink(l), d.linkName(l)+" already belongs to "+l.OwnerName+".")
	case authz.AuthorizeLink(r.principal, moved) != nil:
		return r.redirect(r.returnToList(l), message+" You can no longer see it.")
	default:
		return r.redirect(r.returnToLink(moved), message)
	}
}
