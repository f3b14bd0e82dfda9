package cli

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

type usersTransfer struct {
	Name string `arg:"" help:"The user's name."`
	// ATAJO_TO is the database URL for "atajo copy", and may hold a password.
	To string `required:"" env:"ATAJO_TRANSFER_TO" placeholder:"NAME" field:"transferTo" helpkey:"--transfer-to"`
}

func (cmd *usersTransfer) Run(ctx context.Context, c console, parent *usersCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		return reassign(ctx, c, env, env.Reassignments.StartForUser, cmd.Name, cmd.To)
	})
}

type teamsTransfer struct {
	teamArg
	To string `required:"" env:"ATAJO_TRANSFER_TO" placeholder:"NAME" field:"transferTo" help:"Who gets the links."`
}

func (cmd *teamsTransfer) Run(ctx context.Context, c console, parent *teamsCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		return reassign(ctx, c, env, env.Reassignments.StartForTeam, cmd.Team, cmd.To)
	})
}

// startReassignment is one of the Start methods of accounts.Reassignments.
type startReassignment func(ctx context.Context, p auth.Principal, name, recipient string) (sqldb.Reassignment, error)

// reassign starts to move all links of an account, and works on that until it is done.
func reassign(ctx context.Context, c console, env commandEnv, start startReassignment, name, recipient string) error {
	job, err := start(ctx, env.principal, name, recipient)
	if err != nil {
		return err
	}
	left, err := env.Reassignments.CountLinks(ctx, env.principal, job.From)
	if err != nil {
		return err
	}
	total := link.Count{Total: int(job.Moved) + left.Total, Partial: left.Partial}

	status := newStatusLine(c.stderr)
	isDone, err := env.Reassignments.Wait(ctx, &job, func() {
		status.update("Moved %s of %s", humanize.Comma(job.Moved), total)
	})
	status.clear()
	switch {
	case ctx.Err() != nil && !isDone:
		return fmt.Errorf("interrupted after %s links; a server finishes the transfer, and so does this command",
			humanize.Comma(job.Moved))
	case err != nil:
		return err
	case !isDone:
		return fmt.Errorf("the transfer is paused, because %q is suspended; end the suspension, "+
			"or run this again with another recipient", job.To.Name)
	}

	// If a server has done the last steps, job lacks their links.
	if int(job.Moved) >= total.Total {
		total = link.Count{Total: int(job.Moved)}
	}
	result := jsonObject{"from": job.From.Name, "to": job.To.Name}
	message := fmt.Sprintf("Moved %s from %q to %q.", total, job.From.Name, job.To.Name)
	if job.From.Suspended && !total.None() {
		message += " The suspension no longer stops them."
	}
	if job.DeletesUser {
		result["deleted"] = job.From.Name
		message += fmt.Sprintf(" Deleted %q.", job.From.Name)
	}
	return env.printResult(result, "%s Any deleted codes have moved too.", message)
}
