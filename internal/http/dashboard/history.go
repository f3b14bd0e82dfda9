package dashboard

import (
	"fmt"
	"strconv"

	"atajo/internal/core/audit"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/links"
)

const versionsPerPage = 25

// historyPage is the data of history.html.
type historyPage struct {
	Link     *link.Link
	Seen     string // the seenState of Link
	Versions []versionRow
	Pager    pager
}

// versionRow is a version, with what putting it back would do.
type versionRow struct {
	audit.Version
	Revert links.RevertPlan
}

// seenState identifies a version of a link in a form. The time of creation tells the link from an earlier one that had
// the same code.
func seenState(l *link.Link) string { return fmt.Sprint(l.Version, "-", l.CreatedAt.UnixMilli()) }

func (d *Dashboard) showHistory(r *request) error {
	l, err := d.findLink(r)
	if err != nil {
		return err
	}
	versions, err := d.Links.History(r.ctx, r.principal, l, r.pageRequest(versionsPerPage))
	if err != nil {
		return err
	}
	plans, err := d.Links.PlanReverts(r.ctx, r.principal, l, versions.Items)
	if err != nil {
		return err
	}
	data := historyPage{Link: l, Seen: seenState(l), Pager: newListPage(r, versions).Pager}
	for i, version := range versions.Items {
		data.Versions = append(data.Versions, versionRow{Version: version, Revert: plans[i]})
	}
	return r.render("history", data)
}

// revertLink puts back the version in the input "to", unless the link has changed since the page was shown. The form
// is sent to the first page of the history, so that a refusal comes with the newest changes.
func (d *Dashboard) revertLink(r *request) error {
	version, _ := strconv.ParseInt(r.form.Get("to"), 10, 64) // A malformed number is 0, which no version has.
	var versionBefore int64
	isUnchanged := func(l *link.Link) error {
		versionBefore = l.Version
		if seenState(l) != r.form.Get("seen") {
			return errs.Conflict("", "the link has changed since you opened this page; "+
				"check the newest changes below, and revert again if you still want to")
		}
		return nil
	}
	l, err := d.Links.Revert(r.ctx, r.principal, r.linkRef(), version, isUnchanged)
	if err != nil {
		return r.rejectForm(err, d.showHistory)
	}
	message := fmt.Sprintf("Reverted %s to version %d.", d.linkName(l), version)
	if l.Version == versionBefore {
		message = fmt.Sprintf("Nothing changed, because %s is already as in version %d.", d.linkName(l), version)
	}
	return r.redirect(linkPath(l, "history"), message)
}
