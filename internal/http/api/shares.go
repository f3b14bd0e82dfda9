package api

import (
	"context"
	"net/http"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/share"
	"atajo/internal/http/httpx"
	"atajo/internal/service/authz"
	"atajo/internal/service/shares"
)

func (a *API) registerShareRoutes() {
	register(a, route{
		id:      "createShare",
		pattern: "POST /api/shares",
		summary: "Make a secret address that shows the statistics of one link or one tag",
		needs:   authz.ManageShares,
		status:  http.StatusCreated,
		errors:  []errs.Code{errs.CodeNotFound},
	}, a.createShare)
	register(a, route{
		id:      "listShares",
		pattern: "GET /api/shares",
		summary: "List shares, the newest first",
		needs:   authz.ReadStats,
	}, a.listShares)
	register(a, route{
		id:      "deleteShare",
		pattern: "DELETE /api/shares/{id}",
		summary: "Revoke a share",
		needs:   authz.ManageShares,
		status:  http.StatusNoContent,
	}, a.deleteShare)
}

// Share is the JSON form of a share.
type Share struct {
	ID        int64      `json:"id"`
	Name      string     `json:"name"`
	Code      *string    `json:"code" doc:"Null for the share of a tag."`
	Domain    *string    `json:"domain" doc:"The link's domain; null for the share of a tag."`
	Tag       *string    `json:"tag" doc:"Null for the share of a link."`
	Owner     string     `json:"owner"`
	CreatedBy string     `json:"createdBy"`
	CreatedAt time.Time  `json:"createdAt"`
	ExpiresAt *time.Time `json:"expiresAt"`
	Status    string     `json:"status" enum:"active,stopped" doc:"While it is stopped, its address answers 404."`
	Error     *string    `json:"error" doc:"Why it is stopped."`

	URL string `json:"url,omitempty" doc:"The secret address. Shown once, when the share is created."`
}

// ShowShare returns the JSON form of a share, without its URL.
func ShowShare(s *share.Share, base link.BaseURL) Share {
	shown := Share{
		ID:        s.ID,
		Name:      s.Name,
		Code:      httpx.OrNull(s.Link.Code),
		Domain:    httpx.OrNull(s.Link.Domain),
		Tag:       httpx.OrNull(s.Tag),
		Owner:     s.Owner.Name,
		CreatedBy: shares.MakerName(s),
		CreatedAt: s.CreatedAt,
		ExpiresAt: httpx.OrNull(s.ExpiresAt),
		Status:    "active",
		Error:     httpx.OrNull(shares.WhyStopped(s)),
	}
	if shown.Domain == nil && !s.IsOfTag() {
		shown.Domain = &base.Domain
	}
	if shown.Error != nil {
		shown.Status = "stopped"
	}
	return shown
}

//nolint:lll // A struct tag cannot be wrapped.
type newShare struct {
	Code      string           `json:"code,omitempty" doc:"The link to show. Give either this or tag."`
	Domain    string           `json:"domain,omitempty" doc:"The link's domain, if it is not the default one."`
	Tag       string           `json:"tag,omitempty" doc:"Shows the owner's links that have this tag when the page is opened."`
	Owner     string           `json:"owner,omitempty" doc:"The user or the team whose tag it is. The caller, unless given."`
	Name      string           `json:"name,omitempty" maxLength:"100" doc:"The heading of the page."`
	ExpiresAt optional[string] `json:"expiresAt,omitempty" format:"date-time" doc:"The address gets 404 from this time on. Unless given, it expires with the caller's key."`
}

func (a *API) createShare(ctx context.Context, p auth.Principal, in *jsonBody[newShare]) (*jsonResponse[Share], error) {
	body := in.body
	request := shares.Request{
		Link:  link.Ref{Domain: body.Domain, Code: body.Code},
		Tag:   body.Tag,
		Owner: body.Owner,
		Name:  body.Name,
	}
	expiresAt, err := httpx.TimeChange("expiresAt", body.ExpiresAt.Optional, parseTime)
	if err != nil {
		return nil, err
	}
	if expiresAt != nil {
		request.ExpiresAt = *expiresAt
	}
	created, url, err := a.Shares.Create(ctx, p, request)
	if err != nil {
		return nil, err
	}
	shown := ShowShare(created, a.Domains.BaseURL())
	shown.URL = url
	return respond(shown, nil)
}

type listSharesInput struct {
	Owner string `query:"owner" doc:"A user or a team. An admin sees everybody's shares, unless this is given."`
	PageParams
}

func (a *API) listShares(
	ctx context.Context, p auth.Principal, in *listSharesInput,
) (*jsonResponse[List[Share]], error) {
	page, err := a.Shares.List(ctx, p, in.Owner, in.pageRequest())
	show := func(s *share.Share) Share { return ShowShare(s, a.Domains.BaseURL()) }
	return respond(ListOf(page, show), err)
}

type deleteShareInput struct {
	ID int64 `path:"id"`
}

func (a *API) deleteShare(ctx context.Context, p auth.Principal, in *deleteShareInput) (*noContent, error) {
	return nil, a.Shares.Revoke(ctx, p, in.ID)
}
