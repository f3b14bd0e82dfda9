package api

import (
	"context"
	"net/http"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
	"atajo/internal/service/accounts"
	"atajo/internal/service/authz"
)

func (a *API) registerKeyRoutes() {
	register(a, route{
		id:      "createKey",
		pattern: "POST /api/keys",
		summary: "Create an API key",
		needs:   authz.ManageKeys,
		errors:  []errs.Code{errs.CodeNotFound},
		status:  http.StatusCreated,
	}, a.createKey)
	register(a, route{
		id:      "listKeys",
		pattern: "GET /api/keys",
		summary: "List API keys",
		needs:   authz.ManageKeys,
	}, a.listKeys)
	register(a, route{
		id:      "deleteKey",
		pattern: "DELETE /api/keys/{id}",
		summary: "Revoke an API key",
		needs:   authz.ManageKeys,
		status:  http.StatusNoContent,
	}, a.deleteKey)
}

// Key is the JSON form of an API key.
//
//nolint:lll // A struct tag cannot be wrapped.
type Key struct {
	ID     int64      `json:"id"`
	User   *string    `json:"user" doc:"Whose key it is; null for a team's."`
	Team   *string    `json:"team" doc:"The team whose key it is; null for a user's."`
	Name   string     `json:"name"`
	Scope  auth.Scope `json:"scope" enum:"create,read,write,admin"`
	Prefix *string    `json:"prefix" doc:"The start of the secret. Null if --admin-key chose it, and until the next use of a key that was made before prefixes were stored."`

	ExpiresAt          *time.Time `json:"expiresAt"`
	RateLimit          *string    `json:"rateLimit" doc:"The key's own limit on new links."`
	ReplacesOwnerLimit bool       `json:"replacesOwnerLimit" doc:"An admin gave the key its limit, which applies instead of the owner's."`

	CreatedAt  time.Time  `json:"createdAt"`
	CreatedBy  *string    `json:"createdBy" doc:"Null if the key was made before this was stored."`
	LastUsedAt *time.Time `json:"lastUsedAt" doc:"Null until the first use. It is updated about once a minute."`
	Secret     string     `json:"key,omitempty" doc:"Shown once, when the key is created."`
}

// ShowKey returns the JSON form of an API key, without its secret.
func ShowKey(k auth.Key) Key {
	key := Key{
		ID:                 k.ID,
		Name:               k.Name,
		Scope:              k.Scope,
		Prefix:             httpx.OrNull(k.Prefix),
		ExpiresAt:          httpx.OrNull(k.ExpiresAt),
		RateLimit:          httpx.OrNull(k.RateLimit),
		ReplacesOwnerLimit: k.ReplacesOwnerLimit,
		CreatedAt:          k.CreatedAt,
		CreatedBy:          httpx.OrNull(k.CreatedBy),
		LastUsedAt:         httpx.OrNull(k.LastUsedAt),
	}
	if k.Account.IsTeam() {
		key.Team = &k.Account.Name
	} else {
		key.User = &k.Account.Name
	}
	return key
}

//nolint:lll // A struct tag cannot be wrapped.
type newKey struct {
	User      string           `json:"user,omitempty" doc:"The caller, unless this or team is given."`
	Team      string           `json:"team,omitempty" doc:"A team that the caller manages. Its key acts as an editor, and outlives any member."`
	Name      string           `json:"name,omitempty" maxLength:"100" doc:"What the key is for."`
	Scope     auth.Scope       `json:"scope,omitempty" enum:"create,read,write,admin" default:"write"`
	ExpiresAt optional[string] `json:"expiresAt,omitempty" format:"date-time" doc:"The key gets 401 from this time on. Unless given, it expires with the caller's key."`
	RateLimit *string          `json:"rateLimit,omitempty" nullable:"true" example:"100/m" doc:"A limit on the key's new links: N/s, N/m, N/h or N/d. It applies in addition to the owner's. From an admin it replaces the owner's, and may be off."`
}

func (k newKey) request() (accounts.KeyRequest, error) {
	request := accounts.KeyRequest{User: k.User, Team: k.Team, Name: k.Name, Scope: k.Scope}
	if k.RateLimit != nil {
		request.RateLimit = *k.RateLimit
	}
	expiresAt, err := httpx.TimeChange("expiresAt", k.ExpiresAt.Optional, parseTime)
	if expiresAt != nil {
		request.ExpiresAt = *expiresAt
	}
	return request, err
}

func (a *API) createKey(ctx context.Context, p auth.Principal, in *jsonBody[newKey]) (*jsonResponse[Key], error) {
	request, err := in.body.request()
	if err != nil {
		return nil, err
	}
	key, secret, err := a.Keys.Create(ctx, p, request)
	shown := ShowKey(key)
	shown.Secret = secret
	return respond(shown, err)
}

type listKeysInput struct {
	User string `query:"user" doc:"An admin sees everybody's keys, unless this or team is given."`
	Team string `query:"team" doc:"Lists the keys of a team that the caller manages."`
	PageParams
}

func (a *API) listKeys(ctx context.Context, p auth.Principal, in *listKeysInput) (*jsonResponse[List[Key]], error) {
	page, err := a.Keys.List(ctx, p, accounts.KeyFilter{User: in.User, Team: in.Team}, in.pageRequest())
	return respond(ListOf(page, ShowKey), err)
}

type keyParams struct {
	ID int64 `path:"id"`
}

func (a *API) deleteKey(ctx context.Context, p auth.Principal, in *keyParams) (*noContent, error) {
	return nil, a.Keys.Revoke(ctx, p, in.ID)
}
