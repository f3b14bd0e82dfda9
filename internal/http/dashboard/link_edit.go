package dashboard

import "atajo/internal/core/link"

// linkEditFields returns the parts of the link form that an edit can change.
func linkEditFields() []editField {
	return []editField{
		{label: "destination", inputs: []string{"url"}},
		{label: "title", inputs: []string{"title"}},
		{label: "tags", inputs: []string{"tags"}},
		{label: "expiry", inputs: []string{"expiresAt"}},
		{label: "external ID", inputs: []string{"externalId"}},
		{label: "time of deletion", inputs: []string{"deleteAt"}},
		{label: "campaign", inputs: utmInputs()},
		{label: "start", inputs: []string{"startsAt"}},
		{label: "click limit", inputs: []string{"maxClicks"}},
		{label: "confirmation", inputs: []string{"confirm", confirmChosenInput}},
		{label: "destination afterwards", inputs: []string{"expiredUrl"}},
		{label: "password", inputs: []string{"password", "removePassword", passwordVersionInput}, secret: true},
		{label: "rules", table: rulesTable},
		{label: "split", table: splitTable},
		{label: "forwarding of the query", inputs: []string{"forwardQuery"}},
		{label: "forwarding of the path", inputs: []string{"forwardPath"}},
		{label: "redirect status", inputs: []string{"redirectStatus"}},
		{label: "disabled state", inputs: []string{"disabled"}},
		{label: "lock", inputs: []string{"locked"}},
		{label: "owner", inputs: []string{ownerIDInput}},
	}
}

func (d *Dashboard) showEditLink(r *request) error {
	l, err := d.findChangeableLink(r)
	if err != nil {
		return err
	}
	r.beginEdit(newLinkForm(l, r.zone))
	data, err := d.loadLinkFormData(r, l)
	if err != nil {
		return err
	}
	data.CancelPath = r.returnToLink(l)
	return r.render("edit", data)
}

func (d *Dashboard) editLink(r *request) error {
	l, err := d.findLink(r)
	if err != nil {
		return err
	}
	r.form.dropBlankRows()
	if r.form.asksForRow() {
		return d.showEditLink(r)
	}
	e := newEdit(r.form, linkEditFields())
	turnedOnConfirm := r.form.confirmOneTimeLink(e.original)
	fields, err := changedFields(e.original, r.form, l.Tags)
	if err != nil {
		return r.rejectForm(err, d.showEditLink)
	}
	turnedOnForwardPath := forwardPathToPlaceholder(&fields, &l.Route)
	zone := r.form.zone()
	checkForConflict := func(current *link.Link) error { return e.check(newLinkForm(current, zone)) }
	edited, err := d.Links.EditIf(r.ctx, r.principal, r.linkRef(), fields, checkForConflict)
	if err != nil {
		return r.rejectEdit(err, e, d.showEditLink)
	}
	flash := e.savedMessage(d.linkName(edited))
	if turnedOnConfirm {
		flash += " " + confirmTurnedOnMessage
	}
	if turnedOnForwardPath {
		flash += " " + forwardPathTurnedOnMessage
	}
	return r.redirect(r.returnToLink(edited), flash)
}
