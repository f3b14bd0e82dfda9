package api

import (
	"context"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/http/httpx"
	"atajo/internal/service/auditlog"
	"atajo/internal/service/authz"
)

func (a *API) registerAuditRoutes() {
	register(a, route{
		id:      "listAuditEntries",
		pattern: "GET /api/audit",
		summary: "List the audit log, newest first",
		needs:   authz.ReadAudit,
	}, a.listAuditEntries)
}

// AuditEntry is the JSON form of an entry of the audit log.
//
//nolint:lll // A struct tag cannot be wrapped.
type AuditEntry struct {
	ID int64     `json:"id"`
	At time.Time `json:"at"`
	Actor
	Action     audit.Action           `json:"action" example:"link.updated"`
	Subject    string                 `json:"subject" doc:"A code, after its domain and a slash unless that is the default; a name; or a key's ID."`
	Owner      *string                `json:"owner" doc:"The user or team that the entry belongs to, if there is one, it still exists, and you may see it."`
	Version    *int64                 `json:"version" doc:"For a link, its version after the action."`
	RevertedTo *int64                 `json:"revertedTo" doc:"For a revert, the version that it put back."`
	Changes    map[string]FieldChange `json:"changes" doc:"By field. The targets and other text of a deleted link are redacted."`
}

// ShowAuditEntry returns the JSON form of an entry of the audit log.
func ShowAuditEntry(entry audit.Entry) AuditEntry {
	return AuditEntry{
		ID:         entry.ID,
		At:         entry.At,
		Actor:      showActor(entry.Actor),
		Action:     entry.Action,
		Subject:    entry.Subject,
		Owner:      httpx.OrNull(entry.OwnerName),
		Version:    httpx.OrNull(entry.Link.Version),
		RevertedTo: httpx.OrNull(entry.Link.RevertedTo),
		Changes:    showChanges(entry.Changes),
	}
}

type listAuditEntriesInput struct {
	Actor  string `query:"actor" doc:"A name, in any letter case. The user may have been deleted."`
	Action string `query:"action" example:"link.updated" doc:"An unknown action gets an error that lists them."`
	Owner  string `query:"owner" doc:"A user or a team. Without it: the teams that you manage, or all for an admin."`
	From   string `query:"from" doc:"An RFC 3339 time, or a date."`
	To     string `query:"to" doc:"An RFC 3339 time, which is left out, or a date, which is included whole."`
	Zone   string `query:"tz" default:"UTC" doc:"The IANA time zone of the dates, such as Europe/Madrid."`
	PageParams
}

func (a *API) listAuditEntries(
	ctx context.Context, p auth.Principal, in *listAuditEntriesInput,
) (*jsonResponse[List[AuditEntry]], error) {
	filter := auditlog.Filter{
		Actor:  in.Actor,
		Action: in.Action,
		Owner:  in.Owner,
		From:   in.From,
		To:     in.To,
		Zone:   in.Zone,
	}
	page, err := a.Audit.List(ctx, p, filter, in.pageRequest())
	return respond(ListOf(page, ShowAuditEntry), err)
}
