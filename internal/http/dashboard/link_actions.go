package dashboard

import "atajo/internal/service/links"

// setLinkDisabled disables a link, or enables it if the form has the input "enable".
func (d *Dashboard) setLinkDisabled(r *request) error {
	disabled := !r.form.Has("enable")
	l, err := d.Links.Edit(r.ctx, r.principal, r.linkRef(), links.Fields{Disabled: &disabled})
	if err != nil {
		return err
	}
	verb := "Enabled"
	if disabled {
		verb = "Disabled"
	}
	return r.redirect(r.returnPath(linkPath(l, "")), verb+" "+d.linkName(l)+".")
}

func (d *Dashboard) askToDeleteLink(r *request) error {
	l, err := d.Links.Get(r.ctx, r.principal, r.linkRef())
	if err != nil {
		return err
	}
	return r.render("confirm", confirmPage{
		Title: "Delete " + d.linkName(l) + "?",
		Text: "The link stops working, and its statistics are lost. " +
			"To stop it and keep them, disable it instead.",
		Button:     "Delete the link",
		CancelPath: r.returnPath(linkPath(l, "")),
	})
}

func (d *Dashboard) deleteLink(r *request) error {
	l, err := d.Links.Get(r.ctx, r.principal, r.linkRef())
	if err != nil {
		return err
	}
	if err := d.Links.Delete(r.ctx, r.principal, r.linkRef()); err != nil {
		return err
	}
	return r.redirect(r.returnPath(homePath), "Deleted "+d.linkName(l)+".")
}
