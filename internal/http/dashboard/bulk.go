package dashboard

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/service/links"
)

// The list sends the links that the user has selected, and the action, in the query of bulkPath. That page shows their
// number and asks for what the action needs, and its form posts to the same URL.
const (
	bulkActionParam = "action"
	selectedIDParam = "id"  // The ID of a selected link; it is repeated.
	selectAllParam  = "all" // Selects every link that matches the filter in the query.
	// newestInput holds when the newest of the counted links was created, so that the action spares later ones.
	newestInput = "newest"
	// countInput holds their number, unless that is only a lower bound.
	countInput = "count"
)

// FilterQuery returns the list's filter, without the inputs that its form has sent empty.
func (v view) FilterQuery() url.Values { return v.request.filterQuery() }

func (r *request) filterQuery() url.Values {
	query := url.Values{}
	for name, values := range r.queryWithOnly(linkFilterParams()) {
		for _, value := range values {
			if value != "" {
				query.Add(name, value)
			}
		}
	}
	return query
}

// readSelection returns the links whose IDs are in the URL or, if it has none or asks for all, those of its filter.
func (d *Dashboard) readSelection(r *request) (links.Selection, error) {
	query := r.http.URL.Query()
	if query.Has(selectAllParam) || !query.Has(selectedIDParam) {
		list := linkFilter(r)
		return links.Selection{Filter: &links.SelectionFilter{
			Search:   list.Search,
			Owner:    list.Owner,
			Domain:   list.Domain,
			Status:   list.Status,
			Criteria: list.Criteria,
			All:      true, // The user is shown the count first.
		}}, nil
	}

	var ids []int64
	for _, text := range query[selectedIDParam] {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil || len(ids) == linksPerPage {
			return links.Selection{}, errs.Invalid(selectedIDParam, "must be the IDs of up to %d links", linksPerPage)
		}
		ids = append(ids, id)
	}
	found, err := d.Links.ListByID(r.ctx, r.principal, ids)
	if err != nil {
		return links.Selection{}, err
	}
	if len(found) == 0 {
		return links.Selection{}, errs.NotFound("the selected links have been deleted, or moved to another owner")
	}
	slices.SortFunc(found, func(a, b *link.Link) int { return b.CreatedAt.Compare(a.CreatedAt) })
	var selection links.Selection
	for _, l := range found {
		selection.Refs = append(selection.Refs, link.Ref{Domain: l.DomainName, Code: l.Code})
	}
	return selection, nil
}

// readBulkAction returns the action that the URL asks for, and its links.
func (d *Dashboard) readBulkAction(r *request) (bulkAction, links.Selection, error) {
	others := []string{bulkActionParam, selectedIDParam, selectAllParam, "back"}
	if err := r.checkParams(linkFilterParams(), others); err != nil {
		return bulkAction{}, links.Selection{}, err
	}
	action, err := r.findBulkAction(r.http.URL.Query().Get(bulkActionParam))
	if err != nil {
		return bulkAction{}, links.Selection{}, err
	}
	selection, err := d.readSelection(r)
	return action, selection, err
}

// hasSelection reports whether the URL selects any link. Without a script, the list cannot require that.
func (r *request) hasSelection() bool {
	query := r.http.URL.Query()
	return query.Has(selectAllParam) || query.Has(selectedIDParam)
}

const selectFirstMessage = "Select some links first, or all that match."

func (r *request) returnFromBulk() string { return r.returnPath(withQuery(homePath, r.filterQuery())) }

func (d *Dashboard) askForBulkAction(r *request) error {
	if !r.hasSelection() {
		return r.redirect(r.returnFromBulk(), selectFirstMessage)
	}
	action, selection, err := d.readBulkAction(r)
	if err != nil {
		return err
	}
	preview, err := d.Links.Preview(r.ctx, r.principal, selection)
	if err != nil {
		return err
	}
	if preview.None() {
		return r.redirect(r.returnFromBulk(), "No link matches any more.")
	}

	page := confirmPage{
		Title:      fmt.Sprintf(action.title, preview.Count),
		Inputs:     url.Values{newestInput: {strconv.FormatInt(preview.NewestAt.UnixMilli(), 10)}},
		CancelPath: r.returnFromBulk(),
	}
	if !preview.Partial {
		page.Inputs.Set(countInput, strconv.Itoa(preview.Total))
	}
	page.showLinks(preview, withQuery(homePath, r.filterQuery()), action.request != nil)
	if selection.Filter == nil {
		page.Links = nil // The list shows more links than were selected.
	}
	if err := action.describe(d, r, &page); err != nil {
		return err
	}
	return r.render("confirm", page)
}

// showLinks adds the examples of a preview to the page. listURL is the list that has all of its links.
func (p *confirmPage) showLinks(preview links.Preview, listURL string, changesThem bool) {
	p.Affected = preview.Count
	p.Affected.Active = preview.Total // The page need not say how many work.
	p.Links = []pageLink{{Label: "Show all", Path: listURL}}
	if changesThem && preview.Unchangeable > 0 {
		unchangeable := link.Count{Total: preview.Unchangeable, Partial: preview.Partial}
		p.Notes = append(p.Notes, "An admin has locked "+unchangeable.String()+" of these, which will not change.")
	}
}

func (d *Dashboard) runBulkAction(r *request) error {
	if !r.hasSelection() {
		return r.redirect(r.returnFromBulk(), selectFirstMessage)
	}
	action, selection, err := d.readBulkAction(r)
	if err != nil {
		return err
	}
	if action.request == nil {
		return d.askForBulkAction(r)
	}
	request, err := action.request(d, r)
	if err != nil {
		return r.rejectForm(err, d.askForBulkAction)
	}
	request.Selection = selection
	request.Confirmed, _ = strconv.Atoi(r.form.Get(countInput)) // It is 0 without the input.
	if newest, err := strconv.ParseInt(r.form.Get(newestInput), 10, 64); err == nil && selection.Filter != nil {
		selection.Filter.NewestAt = time.UnixMilli(newest)
	}
	return r.runBulk(action.done, r.returnFromBulk(), d.askForBulkAction,
		func(ctx context.Context) (links.BulkResult, error) { return d.Links.Bulk(ctx, r.principal, request) })
}

// runBulk makes a change to many links, for however long that takes, and redirects to nextPath with its result. done is
// the start of that message, such as "Deleted". show is the handler of the page that has the form.
func (r *request) runBulk(
	done, nextPath string, show handler, change func(context.Context) (links.BulkResult, error),
) error {
	unlimited := context.WithoutCancel(r.ctx)
	result, err := change(unlimited)
	if err == nil {
		return r.redirect(nextPath, describeBulkResult(done, result))
	}
	var cancel context.CancelFunc
	r.ctx, cancel = context.WithTimeout(unlimited, httpx.RequestTimeout)
	defer cancel()
	return r.rejectForm(err, show)
}

func describeBulkResult(done string, result links.BulkResult) string {
	message := done + " " + link.Count{Total: int(result.Changed)}.String() + "."
	if unchanged := result.Matched - result.Changed - result.Failed; unchanged > 0 {
		message += " " + humanize.Comma(unchanged) + " needed no change."
	}
	if result.Failed > 0 {
		first := result.Errors[0]
		message += fmt.Sprintf(" %s could not be changed; for %s/%s, %s.",
			humanize.Comma(result.Failed), link.DisplayHost(first.Ref.Domain), first.Ref.Code, first.Err)
	}
	return message
}
