package dashboard

import (
	"github.com/dustin/go-humanize"

	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/service/links"
)

// setLinkDisabled disables a link, or enables it if the form has the input "enable".
func (d *Dashboard) setLinkDisabled(r *request) error {
	disabled := !r.form.Has("enable")
	l, err := d.Links.Edit(r.ctx, r.principal, r.linkRef(), links.Fields{Disabled: &disabled})
	if err != nil {
		return err
	}
	if disabled {
		return r.redirect(r.returnToLink(l), "Disabled "+d.linkName(l)+".")
	}
	return r.redirect(r.returnToLink(l), "Enabled "+d.linkName(l)+d.remainingObstacle(r, l)+".")
}

// remainingObstacle returns the clause that says why a link that was just enabled still does not work, or "" if it
// does.
func (d *Dashboard) remainingObstacle(r *request, l *link.Link) string {
	switch d.Links.Status(l) {
	case link.StatusScheduled:
		return ", but it does not work until " + view{request: r}.Time(l.Opts().StartsAt)
	case link.StatusExpired:
		return ", but it has expired. To make it work, edit its expiry"
	case link.StatusExhausted:
		return ", but it has used up its clicks. To make it work, raise its click limit"
	case link.StatusBlocked:
		return ", but it does not work while it leads to a blocked host or URL"
	case link.StatusSuspended:
		return ", but it does not work while its owner is suspended"
	default:
		return ""
	}
}

// findChangeableLink returns the link that the URL names, or an error if the user may not edit or delete it.
func (d *Dashboard) findChangeableLink(r *request) (*link.Link, error) {
	l, err := d.findLink(r)
	if err != nil {
		return nil, err
	}
	return l, authz.AuthorizeLinkChange(r.principal, l)
}

func (d *Dashboard) askToDeleteLink(r *request) error {
	l, err := d.findChangeableLink(r)
	if err != nil {
		return err
	}
	text := "The link stops working, and its statistics are lost. To stop it and keep them, disable it instead."
	if l.Disabled || l.Locked {
		text = "The link is disabled already. If you delete it, its statistics are lost too."
	}
	return r.render("confirm", confirmPage{
		Title:      "Delete " + d.linkName(l) + "?",
		Text:       text,
		Button:     "Delete the link",
		CancelPath: r.returnToLink(l),
	})
}

func (d *Dashboard) deleteLink(r *request) error {
	l, err := d.findLink(r)
	if err != nil {
		return err
	}
	if err := d.Links.Delete(r.ctx, r.principal, r.linkRef()); err != nil {
		return err
	}
	return r.redirect(r.returnToList(l), "Deleted "+d.linkName(l)+".")
}

func (d *Dashboard) askToEraseClicks(r *request) error {
	l, err := d.findChangeableLink(r)
	if err != nil {
		return err
	}
	notes := []string{"The link itself is not changed, and counts new clicks from 0."}
	if l.ImportedClicks > 0 {
		notes = append(notes, "The clicks that were imported with it are erased too.")
	}
	if l.Opts().MaxClicks > 0 {
		notes = append(notes, "The clicks that it has used of its click limit stay used.")
	}
	return r.render("confirm", confirmPage{
		Icon:  "erase",
		Title: "Erase the clicks of " + d.linkName(l) + "?",
		Text: "This erases all of the link’s single clicks and statistics, and its total of " +
			humanize.Comma(l.Clicks) + ", whatever range and filters you have chosen. They leave the overview too.",
		Warning:    "This cannot be undone.",
		Notes:      notes,
		Button:     "Erase the clicks",
		CancelPath: r.returnToLink(l),
	})
}

func (d *Dashboard) eraseClicks(r *request) error {
	l, err := d.findLink(r)
	if err != nil {
		return err
	}
	if err := d.Clicks.Erase(r.ctx, r.principal, l); err != nil {
		return err
	}
	return r.redirect(r.returnToLink(l), "Erased the clicks of "+d.linkName(l)+".")
}
