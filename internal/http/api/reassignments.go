package api

import (
	"context"
	"net/http"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// goesOnInBackground documents the answer to a request that could not finish its transfer.
const goesOnInBackground = "The transfer goes on in the background. The user or the team shows it until it is done."

func (a *API) registerReassignmentRoutes() {
	register(a, route{
		id:       "transferUserLinks",
		pattern:  "POST /api/users/{name}/transfer",
		summary:  "Move all links and deleted codes of a user to another owner",
		needs:    authz.ManageUsers,
		status:   http.StatusNoContent,
		accepted: goesOnInBackground,
	}, a.transferUserLinks)
	register(a, route{
		id:       "transferTeamLinks",
		pattern:  "POST /api/teams/{name}/transfer",
		summary:  "Move all links and deleted codes of a team to another owner",
		needs:    authz.GiveLinks,
		status:   http.StatusNoContent,
		accepted: goesOnInBackground,
	}, a.transferTeamLinks)
}

// Transfer is the JSON form of a job that moves all links of a user or a team.
type Transfer struct {
	To          string    `json:"to" doc:"The user or the team that gets the links."`
	Moved       int64     `json:"moved" doc:"How many links have been moved so far."`
	DeletesUser bool      `json:"deletesUser" doc:"The user is deleted at the end, unless they are reactivated."`
	Paused      bool      `json:"paused" doc:"True while the recipient is suspended."`
	StartedAt   time.Time `json:"startedAt"`
}

// ShowTransfer returns the JSON form of a job, or nil for nil.
func ShowTransfer(job *sqldb.Reassignment) *Transfer {
	if job == nil {
		return nil
	}
	return &Transfer{
		To:          job.To.Name,
		Moved:       job.Moved,
		DeletesUser: job.DeletesUser,
		Paused:      job.IsPaused(),
		StartedAt:   job.StartedAt,
	}
}

type newTransfer struct {
	TransferTo string `json:"transferTo" minLength:"1" doc:"A user or a team. Suspended links then work again."`
}

type transferInput struct {
	Name string `path:"name"`
	jsonBody[newTransfer]
}

// statusOnly is the output of a handler that chooses its status, and sends no body.
type statusOnly struct{ Status int }

func (a *API) transferUserLinks(ctx context.Context, p auth.Principal, in *transferInput) (*statusOnly, error) {
	job, err := a.Reassignments.StartForUser(ctx, p, in.Name, in.body.TransferTo)
	if err != nil {
		return nil, err
	}
	return a.awaitReassignment(ctx, job)
}

func (a *API) transferTeamLinks(ctx context.Context, p auth.Principal, in *transferInput) (*statusOnly, error) {
	job, err := a.Reassignments.StartForTeam(ctx, p, in.Name, in.body.TransferTo)
	if err != nil {
		return nil, err
	}
	return a.awaitReassignment(ctx, job)
}

// awaitReassignment answers 204 if a job is done within the request's time, and otherwise 202.
func (a *API) awaitReassignment(ctx context.Context, job sqldb.Reassignment) (*statusOnly, error) {
	isDone, err := a.Reassignments.Wait(ctx, &job, nil)
	switch {
	case err != nil:
		return nil, err
	case isDone:
		return &statusOnly{Status: http.StatusNoContent}, nil
	default:
		return &statusOnly{Status: http.StatusAccepted}, nil
	}
}
