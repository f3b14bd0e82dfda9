package dashboard

import "net/url"

// originalValuesInput is the hidden input in which the edit form carries the values that it was first shown with,
// encoded as a query. An edit saves only what differs from those. If it compared the form with the link's current
// state instead, a form that had been left open would undo the edits made in the meantime.
const originalValuesInput = "was"

func (d *Dashboard) showEditLink(r *request) error {
	l, err := d.Links.Get(r.ctx, r.principal, r.linkRef())
	if err != nil {
		return err
	}
	if !r.isPost() {
		r.form = newLinkForm(l, r.zone)
		r.form.Set(originalValuesInput, r.form.Encode())
	}
	data, err := d.loadLinkFormData(r, l)
	if err != nil {
		return err
	}
	return r.render("edit", data)
}

func (d *Dashboard) editLink(r *request) error {
	l, err := d.Links.Get(r.ctx, r.principal, r.linkRef())
	if err != nil {
		return err
	}
	r.form.dropBlankRows()
	if r.form.asksForRow() {
		return d.showEditLink(r)
	}
	original, _ := url.ParseQuery(r.form.Get(originalValuesInput)) // A malformed value counts as having been empty.
	fields, err := changedFields(&form{Values: original}, r.form, l.Tags)
	if err != nil {
		return r.rejectForm(err, d.showEditLink)
	}
	if _, err := d.Links.Edit(r.ctx, r.principal, r.linkRef(), fields); err != nil {
		return r.rejectForm(err, d.showEditLink)
	}
	return r.redirect(linkPath(l, ""), "Saved.")
}
