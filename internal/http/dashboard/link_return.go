package dashboard

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"atajo/internal/core/link"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
)

// After an action on a link, the user returns to its row in the list, by an anchor in the URL. The row may be gone by
// then: the link was deleted, or no longer matches the filter. A browser does not send the anchor, so returnParam
// tells the list the link's position, and the list gives the anchor to the row that is now nearest to it.
const (
	returnParam  = "at"
	returnFormat = "%d_%d" // The rank and the ID of the position.
)

// returnToLink returns where to go after an action on a link. If the form's "back" input is the URL of the list, that
// is the link's row there. Otherwise it is the page that the input names, or else the link's own page.
func (r *request) returnToLink(l *link.Link) string {
	if row, ok := r.returnToRow(l); ok {
		return row
	}
	return r.returnPath(linkPath(l, ""))
}

// returnToRow returns the URL of a link's row in the list, if the form's "back" input is the URL of the list.
func (r *request) returnToRow(l *link.Link) (string, bool) {
	back, err := url.ParseRequestURI(r.returnPath(""))
	if err != nil || back.Path != homePath {
		return "", false
	}
	query := back.Query()
	position := links.PositionOf(l, query.Get("sort"))
	query.Set(returnParam, fmt.Sprintf(returnFormat, position.Rank, position.ID))
	return withQuery(homePath, query) + "#" + rowAnchor(l.ID), true
}

// returnToList is like returnToRow, but falls back on the top of the selected owner's list.
func (r *request) returnToList(l *link.Link) string {
	if row, ok := r.returnToRow(l); ok {
		return row
	}
	return withOwner(homePath, r.selected.Name)
}

// RowURL returns the URL of a link's row in the list from which the user came, or else that of the owner's list.
func (v view) RowURL(l *link.Link) string { return v.request.returnToList(l) }

// returnPosition returns the position that returnToRow put in the URL of this request, if there is one.
func (r *request) returnPosition() (position sqldb.Position, ok bool) {
	_, err := fmt.Sscanf(r.http.URL.Query().Get(returnParam), returnFormat, &position.Rank, &position.ID)
	return position, err == nil
}

// anchorNearestRow makes sure that some row has the anchor of the link at a position. If that link is not on the page,
// it is the row that follows the position, or else the last row.
func anchorNearestRow(rows []listRow, sort string, position sqldb.Position) {
	isTheLink := func(row listRow) bool { return row.ID == position.ID }
	if len(rows) == 0 || slices.ContainsFunc(rows, isTheLink) {
		return
	}
	follows := func(row listRow) bool { return position.Compare(links.PositionOf(row.Link, sort)) > 0 }
	nearest := slices.IndexFunc(rows, follows)
	if nearest < 0 {
		nearest = len(rows) - 1
	}
	rows[nearest].ExtraAnchor = rowAnchor(position.ID)
}

// rowAnchor returns the HTML ID of a link's row in the list.
func rowAnchor(linkID int64) string { return "link-" + strconv.FormatInt(linkID, 10) }
