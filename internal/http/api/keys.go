package api

import (
	"context"
	"net/http"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/service/accounts"
)

func (a *API) addKeyRoutes() {
	add(a, operation{id: "createKey", route: "POST /api/keys", summary: "Create an API key", status: http.StatusCreated}, a.createKey)
	add(a, operation{id: "listKeys", route: "GET /api/keys", summary: "List API keys"}, a.listKeys)
	add(a, operation{id: "deleteKey", route: "DELETE /api/keys/{id}", summary: "Revoke an API key", status: http.StatusNoContent}, a.deleteKey)
}

// Key is an API key as the API shows it.
type Key struct {
	ID        int64      `json:"id"`
	User      string     `json:"user"`
	Name      string     `json:"name"`
	Scope     auth.Scope `json:"scope" enum:"create,read,write,admin"`
	CreatedAt time.Time  `json:"createdAt"`
	Secret    string     `json:"key,omitempty" doc:"Shown once, when the key is created."`
}

// ShowKey returns a key in the form of the API, without its secret.
func ShowKey(k auth.Key) Key {
	return Key{ID: k.ID, User: k.UserName, Name: k.Name, Scope: k.Scope, CreatedAt: k.CreatedAt}
}

type newKey struct {
	User  string     `json:"user,omitempty" doc:"The caller, unless given."`
	Name  string     `json:"name,omitempty" maxLength:"100" doc:"What the key is for."`
	Scope auth.Scope `json:"scope,omitempty" enum:"create,read,write,admin" default:"write"`
}

func (a *API) createKey(ctx context.Context, c auth.Principal, in *jsonBody[newKey]) (*reply[Key], error) {
	key, secret, err := a.Keys.Create(ctx, c, accounts.KeyRequest(in.body))
	shown := ShowKey(key)
	shown.Secret = secret
	return replyWith(shown, err)
}

type listKeysInput struct {
	User string `query:"user" doc:"An admin sees everybody's keys, unless this is given."`
	PageParams
}

func (a *API) listKeys(ctx context.Context, c auth.Principal, in *listKeysInput) (*reply[List[Key]], error) {
	page, err := a.Keys.List(ctx, c, in.User, in.paging())
	return replyWith(ListOf(page, ShowKey), err)
}

type keyParams struct {
	ID int64 `path:"id"`
}

func (a *API) deleteKey(ctx context.Context, c auth.Principal, in *keyParams) (*struct{}, error) {
	return nil, a.Keys.Revoke(ctx, c, in.ID)
}
