package api

import (
	"cmp"
	"context"
	"time"

	"atajo/internal/core/abuse"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/service"
	"atajo/internal/service/authz"
	"atajo/internal/service/reports"
)

func (a *API) registerReportRoutes() {
	register(a, route{
		id:      "listReports",
		pattern: "GET /api/reports",
		summary: "List visitors' reports of abuse, the newest first",
		needs:   authz.ManageReports,
	}, a.listReports)
	register(a, route{
		id:      "getReport",
		pattern: "GET /api/reports/{id}",
		summary: "Read a report of abuse",
		needs:   authz.ManageReports,
	}, a.getReport)
	register(a, route{
		id:      "editReport",
		pattern: "PATCH /api/reports/{id}",
		summary: "Act on a report of abuse, or set its status",
		needs:   authz.ManageReports,
	}, a.editReport)
}

// AbuseReport is the JSON form of a visitor's report about a link.
//
//nolint:lll // A struct tag cannot be wrapped.
type AbuseReport struct {
	ID        int64        `json:"id"`
	Link      string       `json:"link" doc:"The reporter's text for the short link."`
	Reason    string       `json:"reason" doc:"The reporter's text. It may be empty, or have several lines."`
	Status    abuse.Status `json:"status" enum:"open,resolved,dismissed,unmatched" doc:"unmatched: the address led to no link."`
	Action    *string      `json:"action" doc:"The last action that was taken on the report."`
	CreatedAt time.Time    `json:"createdAt"`
	ClosedAt  *time.Time   `json:"closedAt"`

	Code        *string `json:"code" doc:"Null if the address led to no link."`
	Domain      *string `json:"domain" doc:"Null if the address led to no link."`
	OpenReports int     `json:"openReports" doc:"How many open reports the link has."`

	URL        *string  `json:"url" doc:"The link's present target. Null if it is deleted."`
	Targets    []string `json:"targets" nullable:"false" doc:"Its url, and those of its rules, split and expiredUrl."`
	LinkStatus *string  `json:"linkStatus" doc:"The link's present status, which may be deleted."`
	Locked     bool     `json:"locked"`
	Owner      *string  `json:"owner" doc:"The link's present owner."`
	Maker      *string  `json:"maker" doc:"The maker of an anonymous link, while that is kept."`

	ReportedTargets []string `json:"reportedTargets" nullable:"false" doc:"The targets at the time of the report, which an action blocks. Empty once the link is deleted."`
	ReportedOwner   *string  `json:"reportedOwner" doc:"The owner at the time of the report, whom stopMaker suspends."`
	Retargeted      bool     `json:"retargeted" doc:"The short link leads elsewhere than when it was reported."`

	Done *ReportOutcome `json:"done,omitempty" doc:"Only in the answer to a change."`
}

// ReportOutcome is the JSON form of what a decision about a report has done.
type ReportOutcome struct {
	Message       string   `json:"message" doc:"All of this in sentences, with any warning."`
	Locked        bool     `json:"locked"`
	Blocked       []string `json:"blocked" nullable:"false" doc:"Hosts, and URLs without their scheme."`
	StoppedMaker  *string  `json:"stoppedMaker"`
	SuspendedUser *string  `json:"suspendedUser"`
	OthersClosed  int      `json:"othersClosed" doc:"How many other reports of the link were closed."`
}

// ShowReport returns the JSON form of a report.
func ShowReport(c reports.Case, services *service.Services) AbuseReport {
	shown := AbuseReport{
		ID:              c.ID,
		Link:            c.Address,
		Reason:          c.Reason,
		Status:          c.Status,
		Action:          httpx.OrNull(string(c.Action)),
		CreatedAt:       c.CreatedAt,
		ClosedAt:        httpx.OrNull(c.ClosedAt),
		OpenReports:     c.OpenReports,
		Targets:         append([]string{}, c.Targets...),
		ReportedTargets: append([]string{}, c.ReportedTargets...),
		ReportedOwner:   httpx.OrNull(c.OwnerName),
		Retargeted:      c.IsRetargeted(),
	}
	if c.IsMatched() {
		shown.Code = &c.Key.Code
		shown.Domain = new(cmp.Or(c.DomainName, services.Domains.BaseURL().Domain))
		shown.LinkStatus = new(string(link.StatusDeleted))
	}
	if c.Link != nil {
		shown.URL = &c.Link.URL
		shown.LinkStatus = new(string(services.Links.Status(c.Link)))
		shown.Locked = c.Link.Locked
		shown.Owner = httpx.OrNull(c.Link.OwnerName)
		shown.Maker = httpx.OrNull(c.Link.Maker)
	}
	return shown
}

// ShowReportOutcome returns the JSON form of a report after a decision, with what that has done.
func ShowReportOutcome(outcome reports.Outcome, services *service.Services) AbuseReport {
	shown := ShowReport(outcome.Case, services)
	shown.Done = &ReportOutcome{
		Message:       outcome.Text,
		Locked:        outcome.Done.Locks,
		Blocked:       showEach(outcome.Done.Blocks, func(b link.Block) string { return string(b) }),
		StoppedMaker:  httpx.OrNull(outcome.Done.Maker),
		SuspendedUser: httpx.OrNull(outcome.Done.User),
		OthersClosed:  outcome.Others,
	}
	return shown
}

func (a *API) showReport(c reports.Case) AbuseReport { return ShowReport(c, a.Services) }

type listReportsInput struct {
	Status string `query:"status" enum:"open,resolved,dismissed,unmatched,all" default:"open"`
	PageParams
}

func (a *API) listReports(
	ctx context.Context, p auth.Principal, in *listReportsInput,
) (*jsonResponse[List[AbuseReport]], error) {
	page, err := a.Reports.List(ctx, p, in.Status, in.pageRequest())
	return respond(ListOf(page, a.showReport), err)
}

// ReportParams is the path parameter that names a report.
type ReportParams struct {
	ID int64 `path:"id"`
}

func (a *API) getReport(ctx context.Context, p auth.Principal, in *ReportParams) (*jsonResponse[AbuseReport], error) {
	c, err := a.Reports.Get(ctx, p, in.ID)
	if err != nil {
		return nil, err
	}
	return respond(a.showReport(c), nil)
}

//nolint:lll // A struct tag cannot be wrapped.
type reportChange struct {
	Status   abuse.Status `json:"status,omitempty" enum:"open,resolved,dismissed" doc:"With an action it is resolved, unless given."`
	Action   abuse.Action `json:"action,omitempty" enum:"lock,blockUrl,blockPath,blockHost,stopMaker" doc:"Goes by the link's targets and owner at the time of the report."`
	Targets  []string     `json:"targets,omitempty" doc:"Which of reportedTargets to block, each by its URL or its host. Without it, a link that led to several hosts gets 409."`
	SameLink bool         `json:"sameLink,omitempty" doc:"Closes the link's other open reports of the same targets and owner too, as an action always does."`
}

type editReportInput struct {
	ReportParams
	jsonBody[reportChange]
}

func (a *API) editReport(
	ctx context.Context, p auth.Principal, in *editReportInput,
) (*jsonResponse[AbuseReport], error) {
	outcome, err := a.Reports.Decide(ctx, p, in.ID, reports.Decision(in.body))
	if err != nil {
		return nil, err
	}
	return respond(ShowReportOutcome(outcome, a.Services), nil)
}
