package cli

import (
	"context"
	"fmt"
	"strings"

	"atajo/internal/http/api"
	"atajo/internal/service/accounts"
)

type usersDeactivate struct {
	Name string `arg:"" help:"The user's name."`
}

func (cmd *usersDeactivate) Run(ctx context.Context, c console, parent *usersCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		notes, err := env.leavingNotes(ctx, cmd.Name)
		if err != nil {
			return err
		}
		user, err := env.Users.Edit(ctx, env.principal, cmd.Name, accounts.UserFields{Deactivated: new(true)})
		if err != nil {
			return err
		}
		fmt.Fprint(c.stderr, notes)
		links := "their links go on"
		if user.Suspended {
			links = "their links stay suspended"
		}
		return env.printResult(api.ShowUser(user), "%[1]q is deactivated: their keys and sign-ins have stopped, "+
			"and %[2]s.\nTo undo it: atajo users reactivate %[1]q", user.Name, links)
	})
}

type usersReactivate struct {
	Name string `arg:"" help:"The user's name."`
}

func (cmd *usersReactivate) Run(ctx context.Context, c console, parent *usersCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		before, err := env.Users.Details(ctx, env.principal, cmd.Name)
		if err != nil {
			return err
		}
		user, err := env.Users.Edit(ctx, env.principal, cmd.Name, accounts.UserFields{Deactivated: new(false)})
		if err != nil {
			return err
		}
		message := fmt.Sprintf("%q is reactivated.", user.Name)
		if !before.Deactivated {
			message = fmt.Sprintf("%q was not deactivated.", user.Name)
		}
		if user.Suspended {
			message += " They are still suspended."
		}
		if job := before.Reassignment; job != nil && job.DeletesUser {
			message += fmt.Sprintf(" Their deletion is canceled. The links that were moved stay with %q.", job.To.Name)
		}
		return env.printResult(api.ShowUser(user), "%s", message)
	})
}

type usersDelete struct {
	Name       string  `arg:"" help:"The user's name."`
	TransferTo *string `placeholder:"NAME" helpkey:"--transfer-to"`
}

func (cmd *usersDelete) Run(ctx context.Context, c console, parent *usersCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		notes, err := env.leavingNotes(ctx, cmd.Name)
		if err != nil {
			return err
		}
		if err := cmd.delete(ctx, c, env); err != nil {
			return err
		}
		fmt.Fprint(c.stderr, notes)
		return nil
	})
}

func (cmd *usersDelete) delete(ctx context.Context, c console, env commandEnv) error {
	if cmd.TransferTo != nil {
		return reassign(ctx, c, env, env.Reassignments.StartDeletion, cmd.Name, *cmd.TransferTo)
	}
	if err := env.Users.Delete(ctx, env.principal, cmd.Name); err != nil {
		return err
	}
	return env.printResult(jsonObject{"deleted": cmd.Name}, "Deleted %q.", cmd.Name)
}

// leavingNotes returns a line for each thing that needs attention once the named user has left.
func (env commandEnv) leavingNotes(ctx context.Context, name string) (string, error) {
	user, err := env.Users.Get(ctx, env.principal, name)
	if err != nil {
		return "", err
	}
	notes, err := env.Users.LeavingNotes(ctx, env.principal, user)
	if err != nil || len(notes) == 0 {
		return "", err
	}
	return strings.Join(notes, "\n") + "\n", nil
}
