package dashboard

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/lib/qr"
	"atajo/internal/service/blocks"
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
func (d *Dashboard) linkName(l *link.Link) string { return d.domainName(l) + "/" + l.Code }

// linkFileName returns a link's code in a form that can be part of a file name.
func linkFileName(l *link.Link) string { return strings.ReplaceAll(l.Code, "/", "-") }

func (d *Dashboard) showLink(r *request) error {
	l, err := d.findLink(r)
	if err != nil {
		return err
	}
	editor, err := d.Links.LastEditor(r.ctx, r.principal, l)
	if err != nil {
		return err
	}
	return d.serveReport(r, reportSource{
		template: "link",
		page: reportPage{
			Link:       l,
			LastEditor: editor,
			Blocks:     blocks.VisibleTo(r.principal, d.Links.BlocksOf(l)),
			ListPath:   r.returnPath(""),
		},
		csvName: linkFileName(l) + "-statistics.csv",
		load: func(query stats.Query) (*stats.Report, error) {
			return d.Stats.OfLink(r.ctx, r.principal, l, query)
		},
	})
}

// ZonedTime is Time, followed by the name of the user's time zone.
func (v view) ZonedTime(t time.Time) string { return v.Time(t) + " (" + v.Zone() + ")" }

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
