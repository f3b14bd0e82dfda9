package dashboard

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/dustin/go-humanize/english"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/links"
	"atajo/internal/service/makers"
	"atajo/internal/storage/sqldb"
)

// makersPage is the data of makers.html.
type makersPage struct {
	listPage[sqldb.Maker]
	IsSingle   bool // The page is that of one maker.
	IsFiltered bool
	Retention  string // How long a link keeps its maker, in words, or "" if it gets none.
}

// linksMadeBy returns the path of the list of a maker's links.
func linksMadeBy(maker string) string { return withQuery(homePath, url.Values{"maker": {maker}}) }

func (d *Dashboard) renderMakers(r *request, data makersPage) error {
	retention, err := d.Makers.Retention(r.ctx, r.principal)
	if err != nil {
		return err
	}
	const day = 24 * time.Hour
	switch {
	case retention%day != 0:
		data.Retention = retention.String()
	case retention > 0:
		data.Retention = english.Plural(int(retention/day), "day", "")
	}
	return r.render("makers", data)
}

func (d *Dashboard) showMakers(r *request) error {
	others := []string{"sort", ownerParam, afterParam, beforeParam} // The menu passes the selected team on.
	if err := r.checkParams([]string{"within", "refused"}, others); err != nil {
		return err
	}
	request := makers.ListRequest{
		Refused: r.form.Get("refused"),
		Sort:    r.form.Get("sort"),
		Page:    r.pageRequest(paging.DefaultLimit),
	}
	if text := r.form.Get("within"); text != "" {
		within, err := time.ParseDuration(text)
		if err != nil || within <= 0 {
			return errs.Invalid("within", "%.40q is not a length of time, such as 24h", text)
		}
		request.Since = time.Now().Add(-within)
	}
	found, err := d.Makers.List(r.ctx, r.principal, request)
	if err != nil {
		return err
	}
	isFiltered := request.Refused != "" || !request.Since.IsZero()
	return d.renderMakers(r, makersPage{listPage: newListPage(r, found), IsFiltered: isFiltered})
}

func (d *Dashboard) showMaker(r *request) error {
	maker, err := d.Makers.Get(r.ctx, r.principal, r.http.PathValue("maker"))
	if err != nil {
		return err
	}
	return d.renderMakers(r, makersPage{listPage: listPage[sqldb.Maker]{Items: []sqldb.Maker{maker}}, IsSingle: true})
}

// questionAboutMaker returns the maker in the path, and a page that shows examples of its links.
func (d *Dashboard) questionAboutMaker(r *request) (sqldb.Maker, confirmPage, error) {
	maker, err := d.Makers.Get(r.ctx, r.principal, r.http.PathValue("maker"))
	if err != nil {
		return sqldb.Maker{}, confirmPage{}, err
	}
	filter := links.SelectionFilter{Criteria: links.Criteria{Maker: maker.Hash}}
	preview, err := d.Links.Preview(r.ctx, r.principal, links.Selection{Filter: &filter})
	page := confirmPage{CancelPath: r.returnPath(makersPath)}
	page.showLinks(preview, linksMadeBy(maker.Hash), false)
	return maker, page, err
}

func (d *Dashboard) askToStopMaker(r *request) error {
	maker, page, err := d.questionAboutMaker(r)
	if err != nil {
		return err
	}
	hint := fmt.Sprintf("%d if you leave this empty.", makers.DefaultRefusalDays)
	if maker.Refused() {
		hint = "If you leave this empty, it stays refused until " + view{request: r}.Time(maker.RefusedUntil) + "."
	}
	page.Icon = "block"
	page.Title = "Stop the maker " + maker.Hash + "?"
	page.Text = "This locks " + link.Count{Total: int(maker.Links)}.String() + ", and refuses new anonymous links " +
		"from the same address, which several people may share. Nothing is deleted."
	page.Question = &confirmInput{Name: "days", Label: "Days to refuse it", Hint: hint, Type: "number", Optional: true}
	page.Button = "Stop the maker"
	return r.render("confirm", page)
}

func (d *Dashboard) stopMaker(r *request) error {
	var until time.Time
	if text := r.form.trimmed("days"); text != "" {
		days, err := strconv.Atoi(text)
		if err != nil || days < 1 || days > makers.MaxRefusalDays {
			invalid := errs.Invalid("days", "must be a whole number from 1 to %d", makers.MaxRefusalDays)
			return r.rejectForm(invalid, d.askToStopMaker)
		}
		until = time.Now().UTC().AddDate(0, 0, days)
	}
	stop := func(ctx context.Context) (links.BulkResult, error) {
		result, err := d.Makers.StopUntil(ctx, r.principal, r.http.PathValue("maker"), until)
		return result.BulkResult, err
	}
	return r.runBulk("The maker is refused. Locked", r.returnPath(makersPath), d.askToStopMaker, stop)
}

func (d *Dashboard) askToAllowMaker(r *request) error {
	maker, page, err := d.questionAboutMaker(r)
	if err != nil {
		return err
	}
	page.Icon = "power"
	page.Title = "Allow the maker " + maker.Hash + "?"
	page.Text = "Anonymous links from its address are accepted."
	if maker.Links > 0 {
		page.Checkbox = &confirmInput{
			Name:  "unlock",
			Label: "Also unlock its links",
			Hint:  "That includes any that were locked one by one.",
		}
	}
	page.Button = "Allow the maker"
	page.Harmless = true
	return r.render("confirm", page)
}

func (d *Dashboard) allowMaker(r *request) error {
	maker := r.http.PathValue("maker")
	if r.form.isChecked("unlock") {
		allow := func(ctx context.Context) (links.BulkResult, error) {
			result, err := d.Makers.Allow(ctx, r.principal, maker, true)
			return result.BulkResult, err
		}
		return r.runBulk("The maker is allowed. Unlocked", r.returnPath(makersPath), d.askToAllowMaker, allow)
	}
	result, err := d.Makers.Allow(r.ctx, r.principal, maker, false)
	switch {
	case err != nil:
		return err
	case result.Maker.Links == 0: // It is forgotten, and so is its page.
		return r.redirect(makersPath, "The maker is allowed.")
	default:
		return r.redirect(r.returnPath(makersPath), "The maker is allowed. Its locked links stay locked.")
	}
}
