package dashboard

import (
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/http/page"
)

// missesPage is the data of misses.html.
type missesPage struct {
	listPage[link.Miss]
}

// CreateURL returns the URL of the form for a new link, filled in for a miss.
func (missesPage) CreateURL(m link.Miss) string { return page.CreateURL(m.DomainName, m.Code) }

func (d *Dashboard) showMisses(r *request) error {
	query := r.http.URL.Query()
	request := paging.Request{Cursor: query.Get(afterParam)}
	found, err := d.Misses.List(r.ctx, r.principal, query.Get("domain"), request)
	if err != nil {
		return err
	}
	data := missesPage{newListPage(r, found)}
	if request.Cursor != "" { // The order changes with every visit, so there is no way back but to the start.
		data.Pager.First = withQuery(r.http.URL.EscapedPath(), r.firstPageQuery())
	}
	return r.render("misses", data)
}
