package api

import (
	"context"
	"net/http"

	"atajo/internal/core/auth"
	"atajo/internal/service/authz"
)

func (a *API) registerIdentityRoutes() {
	register(a, route{
		id:      "linkIdentity",
		pattern: "PUT /api/users/{name}/identity",
		summary: "Let a user sign in by single sign-on",
		needs:   authz.ManageUsers,
	}, a.linkIdentity)
	register(a, route{
		id:      "unlinkIdentity",
		pattern: "DELETE /api/users/{name}/identity",
		summary: "End a user's single sign-on",
		needs:   authz.ManageUsers,
		status:  http.StatusNoContent,
	}, a.unlinkIdentity)
}

// Identity is the JSON form of who a user is at an OpenID provider or a proxy.
type Identity struct {
	Issuer  string `json:"issuer,omitempty" doc:"The provider's URL, or proxy. Unless given, the server's own."`
	Subject string `json:"subject" minLength:"1" maxLength:"255" doc:"The sub claim, or the proxy's header."`
}

type linkIdentityInput struct {
	UserParams
	jsonBody[Identity]
}

func (a *API) linkIdentity(ctx context.Context, p auth.Principal, in *linkIdentityInput) (*jsonResponse[User], error) {
	u, err := a.SignOn.Link(ctx, p, in.Name, auth.ExternalIdentity(in.body))
	return respond(ShowUser(u), err)
}

func (a *API) unlinkIdentity(ctx context.Context, p auth.Principal, in *UserParams) (*noContent, error) {
	_, err := a.SignOn.Unlink(ctx, p, in.Name)
	return nil, err
}
