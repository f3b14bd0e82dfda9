package dashboard

import (
	"slices"
	"strconv"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
)

// liveRowsParam has the IDs of the links on an open page of the list, with which the script refreshes its rows.
// Listing the page again would miss the links that have since left it, and would repeat a search that may be slow.
const (
	liveRowsParam     = "rows"
	liveRowsSeparator = "."
)

// liveRowsPage is the data of live_rows.html.
type liveRowsPage struct {
	Rows           []listRow
	DeletedAnchors []string // The rows whose links no longer exist.
	BackURL        string
}

// GoneMessage says what has become of a link that an open page can no longer find. An admin can see every owner's.
func (v view) GoneMessage() string {
	if len(v.request.principal.Teams) == 0 || v.Can(authz.AccessAllAccounts) {
		return "This link has been deleted."
	}
	return "This link has been deleted, or moved to another owner."
}

// liveRowsURL returns the URL that shows the current rows of some links, as they would be on this page.
func (r *request) liveRowsURL(shown []*link.Link) string {
	ids := make([]string, len(shown))
	for i, l := range shown {
		ids[i] = strconv.FormatInt(l.ID, 10)
	}
	query := r.pageQuery()
	query.Set(liveRowsParam, strings.Join(ids, liveRowsSeparator))
	return withQuery(homePath, query)
}

func (d *Dashboard) showLiveRows(r *request) error {
	ids, err := parseLiveRows(r.http.URL.Query().Get(liveRowsParam))
	if err != nil {
		return err
	}
	found, err := d.Links.ListByID(r.ctx, r.principal, ids)
	if err != nil {
		return err
	}
	data := liveRowsPage{Rows: d.newListRows(found), BackURL: withQuery(homePath, r.pageQuery())}
	for _, id := range ids {
		if !slices.ContainsFunc(found, func(l *link.Link) bool { return l.ID == id }) {
			data.DeletedAnchors = append(data.DeletedAnchors, rowAnchor(id))
		}
	}
	return r.render("live_rows", data)
}

func parseLiveRows(text string) ([]int64, error) {
	var ids []int64
	for part := range strings.SplitSeq(text, liveRowsSeparator) {
		id, err := strconv.ParseInt(part, 10, 64)
		if err != nil || len(ids) == linksPerPage {
			return nil, errs.Invalid(liveRowsParam, "must be the IDs of up to %d links, joined by dots", linksPerPage)
		}
		ids = append(ids, id)
	}
	return ids, nil
}
