package dashboard

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"atajo/internal/core/link"
	"atajo/internal/lib/qr"
	"atajo/internal/service/links"
	"atajo/internal/service/stats"
)

// linkPath returns the path and query of a link's page. If action is not empty, it returns those of a route below
// that page, such as "edit". The remaining arguments alternate between the name of a query parameter and its value.
func linkPath(l *link.Link, action string, namesAndValues ...string) string {
	path := "/-/links/" + url.PathEscape(l.Code)
	if action != "" {
		path += "/" + action
	}
	query := url.Values{}
	if l.DomainName != "" {
		query.Set("domain", l.DomainName)
	}
	for pair := range slices.Chunk(namesAndValues, 2) {
		query.Set(pair[0], pair[1])
	}
	return withQuery(path, query)
}

// linkRef returns the link that the request's URL names. It is the inverse of linkPath.
func (r *request) linkRef() link.Ref {
	return link.Ref{Domain: r.http.URL.Query().Get("domain"), Code: r.http.PathValue("code")}
}

// linkName returns a link's short URL without its scheme, such as "go.example/sale".
func (d *Dashboard) linkName(l *link.Link) string { return d.Domains.NameOf(l) + "/" + l.Code }

// linkFileName returns a link's code in a form that can be part of a file name.
func linkFileName(l *link.Link) string { return strings.ReplaceAll(l.Code, "/", "-") }

func (d *Dashboard) showLink(r *request) error {
	l, err := d.Links.Get(r.ctx, r.principal, r.linkRef())
	if err != nil {
		return err
	}
	return d.serveReport(r, reportSource{
		template: "link",
		link:     l,
		csvName:  linkFileName(l) + "-statistics.csv",
		load: func(query stats.Query) (*stats.Report, error) {
			return d.Stats.OfLink(r.ctx, r.principal, l, query)
		},
	})
}

func (d *Dashboard) sendQRCode(r *request) error {
	l, err := d.Links.Get(r.ctx, r.principal, r.linkRef())
	if err != nil {
		return err
	}
	format := r.form.Get("format")
	size, _ := strconv.Atoi(r.form.Get("size")) // A missing or malformed size is 0, which means the default.
	image, contentType, err := qr.Image(d.Domains.ShortURL(l), format, size)
	if err != nil {
		return err
	}
	if r.form.Has("save") {
		r.sendDownload(linkFileName(l)+"."+format, contentType, image)
	} else {
		r.send(contentType, image)
	}
	return nil
}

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

func (d *Dashboard) deleteLink(r *request) error {
	l, err := d.Links.Get(r.ctx, r.principal, r.linkRef())
	if err != nil {
		return err
	}
	if !r.isConfirmed() {
		return r.render("confirm", confirmPage{
			Title: "Delete " + d.linkName(l) + "?",
			Text: "The link stops working, and its statistics are lost. " +
				"To stop it and keep them, disable it instead.",
			Button:     "Delete the link",
			CancelPath: r.returnPath(linkPath(l, "")),
		})
	}
	if err := d.Links.Delete(r.ctx, r.principal, r.linkRef()); err != nil {
		return err
	}
	return r.redirect(r.returnPath(homePath), "Deleted "+d.linkName(l)+".")
}
