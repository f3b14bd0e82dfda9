package dashboard

import (
	"cmp"
	"strconv"
	"strings"

	"atajo/internal/core/abuse"
	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/service/reports"
)

// maxTargetsHintLength is how many characters of a host's targets are shown beside its checkbox.
const maxTargetsHintLength = 300

// abuseQueuePage is the data of abuse_reports.html.
type abuseQueuePage struct {
	listPage[reports.Case]
	Status abuse.Status // of the reports in the list
}

// Statuses returns the choices of the filter.
func (abuseQueuePage) Statuses() []abuse.Status { return abuse.Statuses() }

// OpenReports returns the number of open reports for the menu. It is 0 if the user may not see them, and also if the
// database cannot tell, which must not keep an error page from being shown.
func (v view) OpenReports() int {
	count, _ := v.request.dashboard.Reports.CountOpen(v.request.ctx, v.request.principal)
	return count
}

func (d *Dashboard) showAbuseQueue(r *request) error {
	status := r.http.URL.Query().Get("status")
	cases, err := d.Reports.List(r.ctx, r.principal, status, r.pageRequest(paging.DefaultLimit))
	if err != nil {
		return err
	}
	return r.render("abuse_reports", abuseQueuePage{
		listPage: newListPage(r, cases),
		Status:   cmp.Or(abuse.Status(status), abuse.StatusOpen),
	})
}

// setReportStatus closes or reopens a report, and does nothing to its link.
func (d *Dashboard) setReportStatus(r *request) error {
	query := r.http.URL.Query()
	return d.decideReport(r, reports.Decision{
		Status:   abuse.Status(query.Get("status")),
		SameLink: query.Has("sameLink"),
	})
}

// lockReportedLink needs no confirmation, since it stops only one link.
func (d *Dashboard) lockReportedLink(r *request) error {
	return d.decideReport(r, reports.Decision{Action: abuse.ActionLock})
}

func (d *Dashboard) actOnReport(r *request) error {
	return d.decideReport(r, r.reportAction())
}

// reportAction returns the action that the query asks for.
func (r *request) reportAction() reports.Decision {
	query := r.http.URL.Query()
	return reports.Decision{Action: abuse.Action(query.Get("action")), Targets: query["targets"]}
}

func (d *Dashboard) decideReport(r *request, decision reports.Decision) error {
	id, err := r.reportID()
	if err != nil {
		return err
	}
	outcome, err := d.Reports.Decide(r.ctx, r.principal, id, decision)
	if err != nil {
		return r.refuseDecision(err)
	}
	return r.redirect(r.returnPath(reportsPath), outcome.Text)
}

// askToActOnReport shows what an action blocks or whom it stops, and how many links that affects.
func (d *Dashboard) askToActOnReport(r *request) error {
	id, err := r.reportID()
	if err != nil {
		return err
	}
	decision := r.reportAction()
	c, err := d.Reports.Get(r.ctx, r.principal, id)
	if err != nil {
		return r.refuseDecision(err)
	}
	if decision.Action.Blocks() && len(decision.Targets) == 0 && len(c.ReportedHosts()) > 1 {
		return r.askForTargets(c)
	}
	plan, count, err := d.Reports.Preview(r.ctx, r.principal, id, decision)
	if err != nil {
		return r.refuseDecision(err)
	}
	page := confirmPage{
		Icon:       "block",
		Text:       "This stops " + count.String() + ". ",
		Affected:   count,
		CancelPath: r.returnPath(reportsPath),
	}
	switch {
	case len(plan.Blocks) > 0:
		page.Title = "Block " + plan.NameBlocks() + "?"
		page.Text += "New links to what is blocked are refused. Nothing is deleted."
		page.Notes = describeBlocks(plan)
		page.Button = "Block and resolve"
	case plan.User != "":
		page.Title = "Suspend " + plan.User + "?"
		page.Text += "The user is signed out, and their keys stop working. Nothing is deleted."
		page.Links = []pageLink{{Label: "Show all their links", Path: linksOwnedBy(plan.User)}}
		page.Button = "Suspend and resolve"
	case plan.Maker != "":
		page.Title = "Stop the maker of this link?"
		page.Text += "They are locked, and new anonymous links from the same address, which several people may " +
			"share, are refused. Nothing is deleted."
		page.Links = []pageLink{{Label: "Show all their links", Path: linksMadeBy(plan.Maker)}}
		page.Button = "Stop and resolve"
	default:
		page.Title = "Lock the link?"
		page.Text = "Only an admin can unlock it."
		page.Button = "Lock and resolve"
	}
	page.Notes = append(page.Notes, plan.Notes...)
	if plan.Locks && decision.Action != abuse.ActionLock {
		page.Warning = "That does not stop the reported link as it is now, so it is locked too."
	}
	return r.render("confirm", page)
}

// askForTargets lets the admin choose among the hosts to which a link led. The answer leads to the confirmation.
func (r *request) askForTargets(c reports.Case) error {
	page := confirmPage{
		Icon:       "block",
		Title:      "Which targets are abusive?",
		Text:       "The link led to several hosts, and its owner may have added an innocent one. Choose one or more.",
		CancelPath: r.returnPath(reportsPath),
	}
	for _, host := range c.ReportedHosts() {
		hint := truncate(maxTargetsHintLength, strings.Join(c.TargetsOn(host), " "))
		page.Choices = append(page.Choices, confirmInput{Name: "targets", Label: host, Hint: hint})
	}
	return r.render("confirm", page)
}

// describeBlocks says in a sentence for each of a plan's blocks what it covers.
func describeBlocks(plan reports.Plan) []string {
	var sentences []string
	for _, block := range plan.Blocks {
		covers := " and its subdomains."
		if block.IsURL() {
			covers = " and what lies under it."
		}
		sentences = append(sentences, "A block covers "+string(block)+covers)
	}
	return sentences
}

func (r *request) reportID() (int64, error) {
	id, err := strconv.ParseInt(r.http.PathValue("id"), 10, 64)
	if err != nil {
		return 0, errs.NotFound("there is no such report")
	}
	return id, nil
}

func (r *request) refuseDecision(err error) error {
	return r.refuse(err, refusal{Title: "The report stays as it was", Back: r.backTo(reportsPath, "reports")})
}
