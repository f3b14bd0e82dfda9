package api

import (
	"context"
	"net/http"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/service/accounts"
)

func (a *API) registerKeyRoutes() {
	register(a, route{
		id:      "createKey",
		pattern: "POST /api/keys",
		summary: "Create an API key",
		status:  http.StatusCreated,
	}, a.createKey)
	register(a, route{
		id:      "listKeys",
		pattern: "GET /api/keys",
		summary: "List API keys",
	}, a.listKeys)
	register(a, route{
		id:      "deleteKey",
		pattern: "DELETE /api/keys/{id}",
		summary: "Revoke an API key",
		status:  http.StatusNoContent,
	}, a.deleteKey)
}

// Key is the JSON form of an API key.
type Key struct {
	ID        int64      `json:"id"`
	User      string     `json:"user"`
	Name      string     `json:"name"`
	Scope     auth.Scope `json:"scope" enum:"create,read,write,admin"`
	CreatedAt time.Time  `json:"createdAt"`
	Secret    string     `json:"key,omitempty" doc:"Shown once, when the key is created."`
}

// ShowKey returns the JSON form of an API key, without its secret.
func ShowKey(k auth.Key) Key {
	return Key{ID: k.ID, User: k.UserName, Name: k.Name, Scope: k.Scope, CreatedAt: k.CreatedAt}
}

type newKey struct {
	User  string     `json:"user,omitempty" doc:"The caller, unless given."`
	Name  string     `json:"name,omitempty" maxLength:"100" doc:"What the key is for."`
	Scope auth.Scope `json:"scope,omitempty" enum:"create,read,write,admin" default:"write"`
}

func (a *API) createKey(ctx context.Context, p auth.Principal, in *jsonBody[newKey]) (*jsonResponse[Key], error) {
	key, secret, err := a.Keys.Create(ctx, p, accounts.KeyRequest(in.body))
	shown := ShowKey(key)
	shown.Secret = secret
	return respond(shown, err)
}

type listKeysInput struct {
	User string `query:"user" doc:"An admin sees everybody's keys, unless this is given."`
	PageParams
}

func (a *API) listKeys(ctx context.Context, p auth.Principal, in *listKeysInput) (*jsonResponse[List[Key]], error) {
	page, err := a.Keys.List(ctx, p, in.User, in.pageRequest())
	return respond(ListOf(page, ShowKey), err)
}

type keyParams struct {
	ID int64 `path:"id"`
}

func (a *API) deleteKey(ctx context.Context, p auth.Principal, in *keyParams) (*noContent, error) {
	return nil, a.Keys.Revoke(ctx, p, in.ID)
}
