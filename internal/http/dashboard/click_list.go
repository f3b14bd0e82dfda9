package dashboard

import (
	"context"
	"io"
	"net/http"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/http/httpx"
	"atajo/internal/http/reqlog"
	"atajo/internal/lib/sheet"
	"atajo/internal/service/clicks"
)

const (
	// clicksPath is where the list of clicks is, below the page of their statistics.
	clicksPath = "/clicks"

	clicksPerPage   = 50
	maxLatestClicks = 8
	// latestClicksTimeout keeps a slow or unreachable log from holding up the rest of a link's page.
	latestClicksTimeout = 4 * time.Second
)

// clicksPage is the data of clicks.html, which lists the single clicks of one link or of many.
type clicksPage struct {
	clickPage
	Link *link.Link // Nil if the page is about many links.

	IsListed bool // False if an error takes the place of the list.
	Rows     []clickRow
	Notes    []string
	Pager    pager
}

// clickSource is what differs between the clicks of one link and those of many.
type clickSource struct {
	link   *link.Link
	list   func(clicks.Query, paging.Request) (clicks.Page, error)
	export func(clicks.Query, clicks.Format) (*clicks.Export, error)
}

func (d *Dashboard) showLinkClicks(r *request) error {
	l, err := d.findLink(r)
	if err != nil {
		return err
	}
	return d.serveClicks(r, clickSource{
		link: l,
		list: func(query clicks.Query, request paging.Request) (clicks.Page, error) {
			return d.Clicks.ListOfLink(r.ctx, r.principal, l, query, request)
		},
		export: func(query clicks.Query, format clicks.Format) (*clicks.Export, error) {
			return d.Clicks.ExportOfLink(r.ctx, r.principal, l, query, format)
		},
	})
}

func (d *Dashboard) showAllClicks(r *request) error {
	owner := r.form.Get(ownerParam)
	return d.serveClicks(r, clickSource{
		list: func(query clicks.Query, request paging.Request) (clicks.Page, error) {
			return d.Clicks.List(r.ctx, r.principal, owner, query, request)
		},
		export: func(query clicks.Query, format clicks.Format) (*clicks.Export, error) {
			return d.Clicks.Export(r.ctx, r.principal, owner, query, format)
		},
	})
}

// serveClicks answers with the clicks for the range and the filters in the URL: with one page of them or, if the URL
// names a format, with a download of all.
func (d *Dashboard) serveClicks(r *request, source clickSource) error {
	return d.serveClickPage(r, r.clickAddress(source.link, clicksPath), func(p clickPage) error {
		data := clicksPage{clickPage: p, Link: source.link}
		if r.form.HasError() {
			return r.render("clicks", data)
		}
		var err error
		if r.form.Has("format") {
			err = r.sendClicks(source, p.clickQuery())
			if err == nil {
				return nil
			}
		} else {
			err = data.loadRows(r, source)
		}
		if err := data.setProblem(r, err); err != nil {
			return err
		}
		return r.render("clicks", data)
	})
}

// loadRows reads the page of clicks that the URL asks for. The log is read in one direction, so there is no link to the
// previous page.
func (p *clicksPage) loadRows(r *request, source clickSource) error {
	cursor := r.form.Get(afterParam)
	if cursor != "" {
		p.Pager.First = p.Address.String()
	}
	page, err := source.list(p.clickQuery(), paging.Request{Limit: clicksPerPage, Cursor: cursor})
	if err != nil {
		return err
	}
	if page.Next != "" {
		p.Pager.Next = p.Address.With(afterParam, page.Next).String()
	}
	p.IsListed = true
	p.Rows = r.dashboard.newClickRows(page.Items, p.Address)
	p.Notes = page.Notes
	return nil
}

// sendClicks answers with a download. If it returns an error, it has written nothing.
func (r *request) sendClicks(source clickSource, query clicks.Query) error {
	format := clicks.Format(r.form.Get("format"))
	export, err := source.export(query, format)
	if err != nil {
		return err
	}
	defer export.Close()
	reqlog.FromContext(r.ctx).Fail(export.AuditErr)
	httpx.Stream(r.ctx, r.w, format.ContentType(), format.Disposition(), func() error {
		if format == clicks.CSV {
			// Excel needs the mark to recognise UTF-8. If this write fails, so do those of the export.
			_, _ = io.WriteString(r.w, sheet.ByteOrderMark)
		}
		// An export may take longer than the usual request timeout.
		_, err := export.Stream(context.WithoutCancel(r.ctx), r.w)
		return err
	})
	return nil
}

// latestClicks is the end of a link's list of clicks, which its page shows.
type latestClicks struct {
	Rows    []clickRow
	Problem string // Why there are no rows, if they could not be read.
}

// loadLatestClicks returns no error, because the statistics around the clicks are of use without them.
func (d *Dashboard) loadLatestClicks(r *request, l *link.Link, p clickPage) latestClicks {
	ctx, cancel := context.WithTimeout(r.ctx, latestClicksTimeout)
	defer cancel()
	page, err := d.Clicks.ListOfLink(ctx, r.principal, l, p.clickQuery(), paging.Request{Limit: maxLatestClicks})
	switch {
	case err == nil:
		return latestClicks{Rows: d.newClickRows(page.Items, p.Address)}
	case ctx.Err() != nil:
		return latestClicks{Problem: "The latest clicks could not be read in time. “All clicks” waits longer."}
	default:
		// The page as a whole succeeds, so it takes neither the status of the error nor its headers.
		httpError := httpx.HandleError(r.ctx, http.Header{}, err)
		return latestClicks{Problem: describeProblem(&httpError)}
	}
}
