package api

import (
	"context"
	"net/http"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/service/accounts"
)

func (a *API) addUserRoutes() {
	add(a, operation{id: "getCaller", route: "GET /api/me", summary: "Read the caller"}, getCaller)
	add(a, operation{id: "createUser", route: "POST /api/users", summary: "Create a user", status: http.StatusCreated}, a.createUser)
	add(a, operation{id: "listUsers", route: "GET /api/users", summary: "List users"}, a.listUsers)
	add(a, operation{id: "getUser", route: "GET /api/users/{name}", summary: "Read a user"}, a.getUser)
	add(a, operation{id: "editUser", route: "PATCH /api/users/{name}", summary: "Edit a user"}, a.editUser)
	add(a, operation{id: "deleteUser", route: "DELETE /api/users/{name}", summary: "Delete a user who owns no links", status: http.StatusNoContent}, a.deleteUser)
}

// User is a user as the API shows it.
type User struct {
	Name      string    `json:"name"`
	Role      auth.Role `json:"role" enum:"member,admin"`
	Suspended bool      `json:"suspended"`
	CreatedAt time.Time `json:"createdAt"`
}

// ShowUser returns a user in the form of the API.
func ShowUser(u auth.User) User {
	return User{Name: u.Name, Role: u.Role, Suspended: u.Suspended, CreatedAt: u.CreatedAt}
}

type caller struct {
	User
	Scope auth.Scope `json:"scope" enum:"create,read,write,admin" doc:"Of the key that was sent."`
}

func getCaller(_ context.Context, c auth.Principal, _ *struct{}) (*reply[caller], error) {
	return &reply[caller]{caller{User: ShowUser(c.User), Scope: c.Scope}}, nil
}

type newUser struct {
	Name string    `json:"name" minLength:"1" maxLength:"100"`
	Role auth.Role `json:"role,omitempty" enum:"member,admin" default:"member"`
}

func (a *API) createUser(ctx context.Context, c auth.Principal, in *jsonBody[newUser]) (*reply[User], error) {
	u, err := a.Users.Create(ctx, c, in.body.Name, in.body.Role)
	return replyWith(ShowUser(u), err)
}

func (a *API) listUsers(ctx context.Context, c auth.Principal, in *PageParams) (*reply[List[User]], error) {
	page, err := a.Users.List(ctx, c, in.paging())
	return replyWith(ListOf(page, ShowUser), err)
}

// UserParams name a user.
type UserParams struct {
	Name string `path:"name"`
}

func (a *API) getUser(ctx context.Context, c auth.Principal, in *UserParams) (*reply[User], error) {
	u, err := a.Users.Get(ctx, c, in.Name)
	return replyWith(ShowUser(u), err)
}

type userChange struct {
	Role      *auth.Role `json:"role,omitempty" enum:"member,admin"`
	Suspended *bool      `json:"suspended,omitempty" doc:"Stops the user's keys, sign-ins and links."`
}

type editUserInput struct {
	UserParams
	jsonBody[userChange]
}

func (a *API) editUser(ctx context.Context, c auth.Principal, in *editUserInput) (*reply[User], error) {
	u, err := a.Users.Edit(ctx, c, in.Name, accounts.UserFields(in.body))
	return replyWith(ShowUser(u), err)
}

func (a *API) deleteUser(ctx context.Context, c auth.Principal, in *UserParams) (*struct{}, error) {
	return nil, a.Users.Delete(ctx, c, in.Name)
}
