package api

import (
	"context"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
	"atajo/internal/service/authz"
)

func (a *API) registerHistoryRoutes() {
	register(a, route{
		id:      "listLinkVersions",
		pattern: "GET /api/links/{code}/history",
		summary: "List a link's versions, newest first",
		needs:   authz.ReadLinks,
	}, a.listLinkVersions)
	register(a, route{
		id:      "revertLink",
		pattern: "POST /api/links/{code}/revert",
		summary: "Put back the fields of an earlier version, as a new one",
		needs:   authz.EditLinks,
		errors:  []errs.Code{errs.CodeHostBlocked, errs.CodeExternalIDTaken},
	}, a.revertLink)
	a.documentIfMatch("POST /api/links/{code}/revert")
}

// LinkVersion is the JSON form of one entry of a link's history.
type LinkVersion struct {
	Version int64     `json:"version"`
	At      time.Time `json:"at"`
	Actor
	RevertedTo *int64                 `json:"revertedTo" doc:"For a revert, the version that it put back."`
	Changes    map[string]FieldChange `json:"changes" doc:"By field. Version 1 has those that were set, from null."`
}

// ShowLinkVersion returns the JSON form of one entry of a link's history.
func ShowLinkVersion(v audit.Version) LinkVersion {
	return LinkVersion{
		Version:    v.Number,
		At:         v.At,
		Actor:      showActor(v.Actor),
		RevertedTo: httpx.OrNull(v.RevertedTo),
		Changes:    showChanges(v.Changes),
	}
}

// Actor holds the fields that say who did something.
type Actor struct {
	Name     string  `json:"actor" doc:"A user, a team whose key was used, (anonymous), (command line) or (server)."`
	FrontEnd *string `json:"frontEnd" doc:"api, dashboard, cli, shlink, yourls or server. Null for a link's version 1."`
	KeyID    *int64  `json:"keyId" doc:"The API key that was used, if any."`
}

func showActor(actor audit.Actor) Actor {
	return Actor{Name: actor.Name, FrontEnd: httpx.OrNull(string(actor.FrontEnd)), KeyID: httpx.OrNull(actor.KeyID)}
}

// FieldChange is the JSON form of a change to one field.
type FieldChange struct {
	From     any  `json:"from"`
	To       any  `json:"to"`
	Redacted bool `json:"redacted,omitempty" doc:"The field changed, but its values are not shown."`
}

// showChanges never returns nil, which JSON would show as null instead of {}.
func showChanges(changes audit.Changes) map[string]FieldChange {
	shown := make(map[string]FieldChange, len(changes))
	for name, change := range changes {
		shown[name] = FieldChange{From: change.From, To: change.To, Redacted: change.Redacted}
	}
	return shown
}

type listLinkVersionsInput struct {
	LinkParams
	PageParams
}

func (a *API) listLinkVersions(
	ctx context.Context, p auth.Principal, in *listLinkVersionsInput,
) (*jsonResponse[List[LinkVersion]], error) {
	l, err := a.Links.Get(ctx, p, in.ref())
	if err != nil {
		return nil, err
	}
	page, err := a.Links.History(ctx, p, l, in.pageRequest())
	return respond(ListOf(page, ShowLinkVersion), err)
}

// revert is the body of a request to put back a version.
type revert struct {
	Version *int64 `json:"version" nullable:"false" minimum:"1" doc:"The version whose fields to put back."`
}

type revertLinkInput struct {
	LinkParams
	jsonBody[revert]
}

func (a *API) revertLink(ctx context.Context, p auth.Principal, in *revertLinkInput) (*linkResponse, error) {
	precondition, err := ifMatch(ctx)
	if err != nil {
		return nil, err
	}
	if in.body.Version == nil {
		return nil, errs.Invalid("version", "is required; the link's history lists its versions")
	}
	l, err := a.Links.Revert(ctx, p, in.ref(), *in.body.Version, precondition)
	return a.respondWithLink(p, l, err)
}
