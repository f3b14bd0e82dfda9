package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/paging"
	"atajo/internal/http/api"
	"atajo/internal/service/accounts"
)

type usersCommand struct {
	directFlags
	List          usersList          `cmd:"" default:"1" help:"List users."`
	Create        usersCreate        `cmd:"" aliases:"add" help:"Create a user."`
	Edit          usersEdit          `cmd:"" help:"Change a user."`
	ResetPassword usersResetPassword `cmd:"" aliases:"password" help:"Print a one-time link at which a user chooses their dashboard password."`
	Delete        usersDelete        `cmd:"" aliases:"remove" help:"Delete a user who owns no links, and their keys."`
}

func (usersCommand) Help() string {
	return "Examples:\n\n  atajo users create marketing\n  atajo users edit marketing --role admin\n  atajo users reset-password marketing"
}

type usersList struct{}

func (usersList) Run(ctx context.Context, c console, parent *usersCommand) error {
	return parent.with(ctx, c, func(s session) error {
		users, err := all(api.ShowUser, func(p paging.Request) (paging.Page[auth.User], error) {
			return s.Users.List(ctx, s.caller, p)
		})
		if err != nil {
			return err
		}
		return table(s, users, "NAME\tROLE\tCREATED", func(u api.User) string {
			return fmt.Sprintf("%s\t%s\t%s", u.Name, standing(u), u.CreatedAt.Format(time.DateOnly))
		})
	})
}

type usersCreate struct {
	Name string    `arg:"" help:"The user's name."`
	Role auth.Role `default:"member" help:"member or admin."`
}

func (cmd *usersCreate) Run(ctx context.Context, c console, parent *usersCommand) error {
	return parent.with(ctx, c, func(s session) error {
		u, err := s.Users.Create(ctx, s.caller, cmd.Name, cmd.Role)
		if err != nil {
			return err
		}
		return s.report(api.ShowUser(u), "Created the %s %[2]q.\nTo give them a key: atajo keys create --user %[2]q\nTo let them sign in: atajo users reset-password %[2]q", u.Role, u.Name)
	})
}

type usersEdit struct {
	Name      string     `arg:"" help:"The user's name."`
	Role      *auth.Role `help:"member or admin."`
	Suspended *bool      `negatable:"" help:"Stop the user's keys, sign-ins and links, or let them work again."`
}

// Validate is called by the parser.
func (cmd *usersEdit) Validate() error {
	if cmd.Role == nil && cmd.Suspended == nil {
		return errors.New("nothing to change; give --role, --suspended or --no-suspended")
	}
	return nil
}

func standing(u api.User) string {
	if u.Suspended {
		return string(u.Role) + " (suspended)"
	}
	return string(u.Role)
}

func (cmd *usersEdit) Run(ctx context.Context, c console, parent *usersCommand) error {
	return parent.with(ctx, c, func(s session) error {
		u, err := s.Users.Edit(ctx, s.caller, cmd.Name, accounts.UserFields{Role: cmd.Role, Suspended: cmd.Suspended})
		if err != nil {
			return err
		}
		return s.report(api.ShowUser(u), "%q now has the role %s.", u.Name, standing(api.ShowUser(u)))
	})
}

type usersDelete struct {
	Name string `arg:"" help:"The user's name."`
}

func (cmd *usersDelete) Run(ctx context.Context, c console, parent *usersCommand) error {
	return parent.with(ctx, c, func(s session) error {
		if err := s.Users.Delete(ctx, s.caller, cmd.Name); err != nil {
			return err
		}
		return s.report(map[string]any{"deleted": cmd.Name}, "Deleted %q.", cmd.Name)
	})
}
