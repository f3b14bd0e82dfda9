package api

import (
	"context"
	"net/http"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/service/accounts"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

func (a *API) registerUserRoutes() {
	register(a, route{
		id:      "getCaller",
		pattern: "GET /api/me",
		summary: "Read the caller",
	}, getCurrentUser)
	register(a, route{
		id:      "createUser",
		pattern: "POST /api/users",
		summary: "Create a user",
		needs:   authz.ManageUsers,
		errors:  []errs.Code{errs.CodeNameTaken},
		status:  http.StatusCreated,
	}, a.createUser)
	register(a, route{
		id:      "listUsers",
		pattern: "GET /api/users",
		summary: "List users",
		needs:   authz.ManageUsers,
	}, a.listUsers)
	register(a, route{
		id:      "getUser",
		pattern: "GET /api/users/{name}",
		summary: "Read a user",
		needs:   authz.ManageUsers,
	}, a.getUser)
	register(a, route{
		id:      "editUser",
		pattern: "PATCH /api/users/{name}",
		summary: "Edit a user",
		needs:   authz.ManageUsers,
		errors:  []errs.Code{errs.CodeNameTaken, errs.CodeLastAdmin},
	}, a.editUser)
	register(a, route{
		id:       "deleteUser",
		pattern:  "DELETE /api/users/{name}",
		summary:  "Delete a user, and give their links to another owner",
		needs:    authz.ManageUsers,
		errors:   []errs.Code{errs.CodeHasLinks, errs.CodeLastAdmin},
		status:   http.StatusNoContent,
		accepted: goesOnInBackground,
	}, a.deleteUser)
	a.registerIdentityRoutes()
}

// User is the JSON form of a user.
type User struct {
	Name        string    `json:"name"`
	Role        auth.Role `json:"role" enum:"member,admin,team" doc:"team is for the caller with a team's key."`
	Suspended   bool      `json:"suspended"`
	Deactivated bool      `json:"deactivated"`
	CreatedAt   time.Time `json:"createdAt"`
	Transfer    *Transfer `json:"transfer,omitempty" doc:"Present while all their links are being moved."`
	Identity    *Identity `json:"identity,omitempty" doc:"Only for a user who signs in by single sign-on."`
}

// ShowUser returns the JSON form of a user.
func ShowUser(u auth.Account) User {
	user := User{Name: u.Name, Role: u.Role, Suspended: u.Suspended, Deactivated: u.Deactivated, CreatedAt: u.CreatedAt}
	if !u.External.IsZero() {
		user.Identity = new(Identity(u.External))
	}
	return user
}

// ShowUserDetails is ShowUser with the transfer that is under way, if there is one.
func ShowUserDetails(details sqldb.UserDetails) User {
	user := ShowUser(details.Account)
	user.Transfer = ShowTransfer(details.Reassignment)
	return user
}

// currentUser is the JSON form of a request's principal.
type currentUser struct {
	User
	Scope auth.Scope   `json:"scope" enum:"create,read,write,admin" doc:"Of the key that was sent."`
	Teams []membership `json:"teams" nullable:"false"`
}

func getCurrentUser(_ context.Context, p auth.Principal, _ *struct{}) (*jsonResponse[currentUser], error) {
	current := currentUser{User: ShowUser(p.Account), Scope: p.Scope, Teams: []membership{}}
	for _, team := range p.Teams {
		current.Teams = append(current.Teams, membership{Name: team.TeamName, Role: team.Role})
	}
	return &jsonResponse[currentUser]{Body: current}, nil
}

type newUser struct {
	Name string    `json:"name" minLength:"1" maxLength:"100"`
	Role auth.Role `json:"role,omitempty" enum:"member,admin" default:"member"`
}

func (a *API) createUser(ctx context.Context, p auth.Principal, in *jsonBody[newUser]) (*jsonResponse[User], error) {
	u, err := a.Users.Create(ctx, p, in.body.Name, in.body.Role)
	return respond(ShowUser(u), err)
}

func (a *API) listUsers(ctx context.Context, p auth.Principal, in *PageParams) (*jsonResponse[List[User]], error) {
	page, err := a.Users.ListDetails(ctx, p, in.pageRequest())
	return respond(ListOf(page, ShowUserDetails), err)
}

// UserParams are the parameters that identify a user.
type UserParams struct {
	Name string `path:"name"`
}

func (a *API) getUser(ctx context.Context, p auth.Principal, in *UserParams) (*jsonResponse[User], error) {
	u, err := a.Users.Details(ctx, p, in.Name)
	return respond(ShowUserDetails(u), err)
}

type userChange struct {
	Role        *auth.Role `json:"role,omitempty" enum:"member,admin"`
	Suspended   *bool      `json:"suspended,omitempty" doc:"Stops the user's keys, sign-ins and links."`
	Deactivated *bool      `json:"deactivated,omitempty" doc:"Stops the user's keys and sign-ins. Their links go on."`
}

type editUserInput struct {
	UserParams
	jsonBody[userChange]
}

func (a *API) editUser(ctx context.Context, p auth.Principal, in *editUserInput) (*jsonResponse[User], error) {
	u, err := a.Users.Edit(ctx, p, in.Name, accounts.UserFields(in.body))
	if err != nil {
		return nil, err
	}
	jobs, err := a.Reassignments.UnderWay(ctx, p)
	user := ShowUser(u)
	user.Transfer = ShowTransfer(jobs.From(u.ID))
	return respond(user, err)
}

type deleteUserInput struct {
	UserParams
	TransferTo string `query:"transferTo" doc:"Who gets their links. Those of a suspended user then work again."`
}

func (a *API) deleteUser(ctx context.Context, p auth.Principal, in *deleteUserInput) (*statusOnly, error) {
	// An empty name is a mistake, and must not pass for a deletion without a transfer.
	r := ctx.Value(requestKey{}).(*http.Request)
	if !r.URL.Query().Has(accounts.RecipientField) {
		return &statusOnly{Status: http.StatusNoContent}, a.Users.Delete(ctx, p, in.Name)
	}
	job, err := a.Reassignments.StartDeletion(ctx, p, in.Name, in.TransferTo)
	if err != nil {
		return nil, err
	}
	return a.awaitReassignment(ctx, job)
}
