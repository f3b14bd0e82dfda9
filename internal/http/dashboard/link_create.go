package dashboard

import (
	"slices"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/links"
)

func (d *Dashboard) createLink(r *request) error {
	r.form.dropBlankRows()
	if r.form.asksForRow() {
		return d.showLinks(r)
	}
	turnedOnConfirm := r.form.confirmOneTimeLink(newForm())
	request, err := r.form.createRequest()
	if err != nil {
		return r.rejectForm(err, d.showLinks)
	}
	turnedOnForwardPath := forwardPathToPlaceholder(&request.Fields, &link.Route{})
	owner := r.http.URL.Query().Get(ownerParam)
	request.Owner = &owner
	results, err := d.Links.CreateBatch(r.ctx, r.principal, []links.CreateRequest{request})
	if err != nil {
		return r.rejectForm(err, d.showLinks)
	}
	result := results[0]
	if result.Err != nil {
		return r.rejectForm(result.Err, d.showLinks)
	}

	flash := ""
	who := "you already have"
	if result.Link.Owner != r.principal.Account.ID {
		who = "the owner " + result.Link.OwnerName + " already has"
	}
	switch {
	case result.Reused && !hasTitleAndTags(result.Link, request.Fields):
		return r.rejectForm(errs.Conflict("reuse",
			"%s %s for this destination, without this title or these tags; "+
				"untick Reuse to make a new link, or edit that one", who, d.linkName(result.Link)), d.showLinks)
	case result.Reused && result.Link.Owner != r.principal.Account.ID:
		flash = result.Link.OwnerName + " already had this link, so no new one was made."
	case result.Reused:
		flash = "You already had this link, so no new one was made."
	case request.Reuse && !result.Link.Plain():
		flash = "This is a new link, because one with options is never reused."
	}
	if turnedOnConfirm {
		flash = strings.TrimSpace(flash + " " + confirmTurnedOnMessage)
	}
	if turnedOnForwardPath {
		flash = strings.TrimSpace(flash + " " + forwardPathTurnedOnMessage)
	}
	return r.redirect(r.announcementPath(result.Link), flash)
}

func (f *form) createRequest() (links.CreateRequest, error) {
	fields, err := changedFields(newForm(), f, nil)
	if err != nil {
		return links.CreateRequest{}, err
	}
	request := links.CreateRequest{
		Fields:  fields,
		Domain:  f.Get("domain"),
		Private: f.isChecked("private"),
		Reuse:   f.isChecked("reuse"),
	}
	if alias := f.trimmed("alias"); alias != "" {
		request.Alias = &alias
	}
	return request, nil
}

// hasTitleAndTags reports whether a link has the title and the tags that fields asks for, if any.
func hasTitleAndTags(l *link.Link, fields links.Fields) bool {
	if fields.Title != nil && *fields.Title != l.Title {
		return false
	}
	lacks := func(tag string) bool { return !slices.Contains(l.Tags, tag) }
	return fields.Tags == nil || !slices.ContainsFunc(*fields.Tags, lacks)
}

// announcementPath returns the URL at which the selected owner's list of links announces a new one.
func (r *request) announcementPath(l *link.Link) string {
	return withOwner(homePath, r.selected.Name, createdCodeParam, l.Code, createdDomainParam, l.DomainName)
}
