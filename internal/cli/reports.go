package cli

import (
	"context"
	"fmt"
	"strings"

	"atajo/internal/core/abuse"
	"atajo/internal/core/paging"
	"atajo/internal/http/api"
	"atajo/internal/service/reports"
)

// maxReasonColumnWidth is the number of characters at which a reporter's text in a table is cut.
const maxReasonColumnWidth = 50

type reportsCommand struct {
	databaseFlags
	List    reportsList    `cmd:"" default:"withargs" help:"List reports, the newest first."`
	Show    reportsShow    `cmd:"" help:"Show a report, and where its link led then and leads now."`
	Resolve reportsResolve `cmd:"" help:"Close a report, with or without an action against its link."`
	Dismiss reportsDismiss `cmd:"" help:"Close a report as unfounded."`
	Reopen  reportsReopen  `cmd:"" help:"Put a report back in the queue. That undoes no action."`
}

func (reportsCommand) Help() string {
	return "Anybody can report a link at /-/report.\n\n" + examples(
		"atajo reports list",
		"atajo reports show 7",
		"atajo reports resolve 7 --action blockUrl",
		"atajo reports dismiss 8 --same-link",
	)
}

type reportsList struct {
	Status string `env:"ATAJO_REPORT_STATUS" help:"open (the default), resolved, dismissed, unmatched or all."`
}

func (cmd *reportsList) Run(ctx context.Context, c console, parent *reportsCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		cases, err := paging.All(func(page paging.Request) (paging.Page[reports.Case], error) {
			return env.Reports.List(ctx, env.principal, cmd.Status, page)
		})
		if err != nil {
			return err
		}
		show := func(c reports.Case) api.AbuseReport { return api.ShowReport(c, env.Services) }
		return printList(env.printer, cases, show, "ID\tTIME\tSTATUS\tLINK\tREPORTED TARGET\tREASON", abuseReportRow)
	})
}

func abuseReportRow(r api.AbuseReport) string {
	name := reporterCell(r.Link)
	if r.Code != nil {
		name = printable(*r.Domain + "/" + *r.Code)
	}
	target := "-"
	if len(r.ReportedTargets) > 0 {
		target = truncate(defang(r.ReportedTargets[0]), maxURLColumnWidth)
	}
	if others := len(r.ReportedTargets) - 1; others > 0 {
		target += fmt.Sprintf(" and %d more", others)
	}
	if r.Retargeted {
		target += " (changed since)"
	}
	return fmt.Sprintf("%d\t%s\t%s\t%s\t%s\t%s",
		r.ID, formatLocalTime(r.CreatedAt), r.Status, name, target, reporterCell(r.Reason))
}

// reporterCell returns the start of a reporter's text, on one line.
func reporterCell(text string) string {
	runes := []rune(collapseSpace(text))
	if len(runes) > maxReasonColumnWidth {
		runes = append(runes[:maxReasonColumnWidth-1], '…')
	}
	return printable(defang(string(runes)))
}

// defang writes the URLs in a text so that a terminal does not offer to open them.
func defang(text string) string { return strings.ReplaceAll(text, "://", "[:]//") }

type reportArg struct {
	ID int64 `arg:"" help:"The report's ID, from: atajo reports list"`
}

type reportsShow struct{ reportArg }

func (cmd *reportsShow) Run(ctx context.Context, c console, parent *reportsCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		found, err := env.Reports.Get(ctx, env.principal, cmd.ID)
		if err != nil {
			return err
		}
		shown := api.ShowReport(found, env.Services)
		return env.printResult(shown, "%s", formatAbuseReport(shown))
	})
}

func formatAbuseReport(r api.AbuseReport) string {
	var lines []string
	add := func(label string, values ...string) {
		for _, value := range values {
			lines = append(lines, fmt.Sprintf("%-14s%s", label, printable(defang(value))))
			label = ""
		}
	}
	addIfSet := func(label string, value *string) {
		if value != nil {
			add(label, *value)
		}
	}
	add("Report", fmt.Sprintf("%d, %s, of %s", r.ID, r.Status, formatLocalTime(r.CreatedAt)))
	addIfSet("Action", r.Action)
	add("Reported as", r.Link)
	if r.Code != nil {
		add("Link", fmt.Sprintf("%s/%s, %s", *r.Domain, *r.Code, *r.LinkStatus))
		add("Open reports", fmt.Sprint(r.OpenReports))
	}
	if r.Retargeted {
		add("Warning", "The link has changed since the report.")
		add("Led then to", r.ReportedTargets...)
	}
	add("Leads now to", r.Targets...)
	if r.ReportedOwner != nil && (r.Owner == nil || *r.Owner != *r.ReportedOwner) {
		add("Owner then", *r.ReportedOwner)
	}
	addIfSet("Owner", r.Owner)
	addIfSet("Maker", r.Maker)

	// The mark before each line keeps a reason from passing for one of the lines above.
	label := "Reason"
	for line := range strings.Lines(r.Reason) {
		add(label, "> "+collapseSpace(line))
		label = ""
	}
	return strings.Join(lines, "\n")
}

type sameLinkFlag struct {
	SameLink bool `env:"ATAJO_REPORT_SAME_LINK" help:"Also close the link's reports of the same targets and owner."`
}

type reportsResolve struct {
	reportArg
	Action  string   `env:"ATAJO_REPORT_ACTION" help:"lock, blockUrl, blockPath, blockHost or stopMaker."`
	Targets []string `env:"ATAJO_REPORT_TARGETS" sep:"none" help:"A host or URL to block, of several. Repeatable."`
	sameLinkFlag
}

func (cmd *reportsResolve) Run(ctx context.Context, c console, parent *reportsCommand) error {
	return parent.decide(ctx, c, cmd.ID, reports.Decision{
		Status:   abuse.StatusResolved,
		Action:   abuse.Action(cmd.Action),
		Targets:  cmd.Targets,
		SameLink: cmd.SameLink,
	})
}

type reportsDismiss struct {
	reportArg
	sameLinkFlag
}

func (cmd *reportsDismiss) Run(ctx context.Context, c console, parent *reportsCommand) error {
	return parent.decide(ctx, c, cmd.ID, reports.Decision{Status: abuse.StatusDismissed, SameLink: cmd.SameLink})
}

type reportsReopen struct{ reportArg }

func (cmd *reportsReopen) Run(ctx context.Context, c console, parent *reportsCommand) error {
	return parent.decide(ctx, c, cmd.ID, reports.Decision{Status: abuse.StatusOpen})
}

func (cmd *reportsCommand) decide(ctx context.Context, c console, id int64, decision reports.Decision) error {
	return cmd.withServices(ctx, c, func(env commandEnv) error {
		outcome, err := env.Reports.Decide(ctx, env.principal, id, decision)
		if err != nil {
			return err
		}
		return env.printResult(api.ShowReportOutcome(outcome, env.Services), "%s", printable(outcome.Text))
	})
}
