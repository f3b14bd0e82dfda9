package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"atajo/internal/core/audit"
	"atajo/internal/core/paging"
	"atajo/internal/http/api"
	"atajo/internal/service/auditlog"
)

type auditCommand struct {
	databaseFlags
	Actor    string `help:"Only what this user or team did."`
	Action   string `help:"Only this action, such as link.updated."`
	Owner    string `env:"ATAJO_AUDIT_OWNER" help:"Only what concerns this user or team, with their links and keys."`
	From     string `placeholder:"WHEN" help:"A date or an RFC 3339 time."`
	To       string `placeholder:"WHEN" help:"A date, which is included, or a time."`
	TimeZone string `name:"tz" default:"UTC" help:"The IANA time zone of --from and --to, such as Europe/Madrid."`
	pageFlags
}

func (auditCommand) Help() string {
	return examples(
		"atajo audit --actor ana --from 2027-03-01",
		"atajo audit --owner marketing --action link.deleted --json",
	)
}

func (cmd *auditCommand) Run(ctx context.Context, c console) error {
	filter := auditlog.Filter{
		Actor:  cmd.Actor,
		Action: cmd.Action,
		Owner:  cmd.Owner,
		From:   cmd.From,
		To:     cmd.To,
		Zone:   cmd.TimeZone,
	}
	return cmd.withServices(ctx, c, func(env commandEnv) error {
		page, err := env.Audit.List(ctx, env.principal, filter, cmd.pageRequest())
		if err != nil {
			return err
		}
		return printLog(c, env.printer, page, api.ShowAuditEntry, formatAuditEntry)
	})
}

func formatAuditEntry(entry audit.Entry) string {
	heading := fmt.Sprintf("%s  %s  %s  %s",
		formatLocalTime(entry.At), printable(formatActor(entry.Actor)), entry.Action, printable(entry.Subject))
	return strings.TrimSpace(heading) + formatRevert(entry.Link.RevertedTo) + formatChanges(entry.Changes)
}

// pageFlags choose a page of a link's history or of the audit log.
type pageFlags struct {
	Limit  int    `default:"50" help:"How many to show, up to 1,000."`
	Cursor string `help:"Go on where an earlier list ended."`
}

func (f pageFlags) pageRequest() paging.Request {
	return paging.Request{Limit: f.Limit, Cursor: f.Cursor}
}

// printLog prints such a page, as the API's JSON or with the lines that format returns for each item.
func printLog[Item, APIItem any](
	c console, p printer, page paging.Page[Item], toAPI func(Item) APIItem, format func(Item) string,
) error {
	texts := make([]string, len(page.Items))
	for i, item := range page.Items {
		texts[i] = format(item)
	}
	text := cmp.Or(strings.Join(texts, "\n"), "There are no such entries.")
	return p.printPage(c, api.ListOf(page, toAPI), text, page.Next)
}
