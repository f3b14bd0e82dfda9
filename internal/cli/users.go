package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/paging"
	"atajo/internal/http/api"
	"atajo/internal/service/accounts"
	"atajo/internal/storage/sqldb"
)

type usersCommand struct {
	databaseFlags
	List          usersList          `cmd:"" default:"1" help:"List users."`
	Create        usersCreate        `cmd:"" aliases:"add" help:"Create a user."`
	Edit          usersEdit          `cmd:"" help:"Change a user."`
	ResetPassword usersResetPassword `cmd:"" aliases:"password" helpkey:"users reset-password"`
	Link          usersLink          `cmd:"" help:"Let a user sign in by single sign-on."`
	Unlink        usersUnlink        `cmd:"" help:"End a user's single sign-on."`
	Deactivate    usersDeactivate    `cmd:"" help:"Stop a user's keys and sign-ins. Their links go on."`
	Reactivate    usersReactivate    `cmd:"" help:"Undo a deactivation, and cancel a deletion that is under way."`
	Transfer      usersTransfer      `cmd:"" help:"Move all of a user's links to another user or a team."`
	Delete        usersDelete        `cmd:"" aliases:"remove" help:"Delete a user and their keys."`
}

func (usersCommand) Help() string {
	return examples(
		"atajo users create marketing",
		"atajo users edit marketing --role admin",
		"atajo users reset-password marketing",
		"atajo users deactivate ana",
		"atajo users delete ana --transfer-to marketing",
	)
}

type usersList struct{}

func (usersList) Run(ctx context.Context, c console, parent *usersCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		users, err := paging.All(func(page paging.Request) (paging.Page[sqldb.UserDetails], error) {
			return env.Users.ListDetails(ctx, env.principal, page)
		})
		if err != nil {
			return err
		}
		return printList(env.printer, users, api.ShowUserDetails, "NAME\tROLE\tCREATED\tSINGLE SIGN-ON", userRow)
	})
}

func userRow(user api.User) string {
	created := user.CreatedAt.Format(time.DateOnly)
	return fmt.Sprintf("%s\t%s\t%s\t%s", user.Name, formatRole(user), created, formatIdentity(user))
}

// formatRole returns a user's role, with notes on their state unless that is the usual one.
func formatRole(user api.User) string {
	var notes []string
	if user.Suspended {
		notes = append(notes, "suspended")
	}
	if user.Deactivated {
		notes = append(notes, "deactivated")
	}
	if user.Transfer != nil {
		notes = append(notes, "links moving to "+user.Transfer.To)
	}
	if len(notes) == 0 {
		return string(user.Role)
	}
	return fmt.Sprintf("%s (%s)", user.Role, strings.Join(notes, ", "))
}

type usersCreate struct {
	Name string    `arg:"" help:"The user's name."`
	Role auth.Role `default:"member" help:"member or admin."`
}

func (cmd *usersCreate) Run(ctx context.Context, c console, parent *usersCommand) error {
	const message = "Created the %[1]s %[2]q.\n" +
		"To give them a key: atajo keys create --user %[2]q\n" +
		"To let them sign in: atajo users reset-password %[2]q"
	return parent.withServices(ctx, c, func(env commandEnv) error {
		user, err := env.Users.Create(ctx, env.principal, cmd.Name, cmd.Role)
		if err != nil {
			return err
		}
		return env.printResult(api.ShowUser(user), message, user.Role, user.Name)
	})
}

type usersEdit struct {
	Name      string     `arg:"" help:"The user's name."`
	Role      *auth.Role `help:"member or admin."`
	Suspended *bool      `negatable:"" help:"Stop the user's keys, sign-ins and links, or let them work again."`
}

func (cmd *usersEdit) Validate() error {
	if cmd.Role == nil && cmd.Suspended == nil {
		return errors.New("nothing to change; give --role, --suspended or --no-suspended")
	}
	return nil
}

func (cmd *usersEdit) Run(ctx context.Context, c console, parent *usersCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		before, err := env.Users.Get(ctx, env.principal, cmd.Name)
		if err != nil {
			return err
		}
		fields := accounts.UserFields{Role: cmd.Role, Suspended: cmd.Suspended}
		user, err := env.Users.Edit(ctx, env.principal, cmd.Name, fields)
		if err != nil {
			return err
		}
		apiUser := api.ShowUser(user)
		message := fmt.Sprintf("%q now has the role %s.", user.Name, formatRole(apiUser))
		if cmd.Suspended != nil {
			effect, err := describeSuspension(ctx, env, before, user)
			if err != nil {
				return err
			}
			message = strings.TrimSpace(message + " " + effect)
		}
		return env.printResult(apiUser, "%s", message)
	})
}

// describeSuspension says what starting or ending a user's suspension did to their links.
func describeSuspension(ctx context.Context, env commandEnv, before, after auth.Account) (string, error) {
	switch {
	case before.Suspended && after.Suspended:
		return "They were already suspended.", nil
	case !before.Suspended && !after.Suspended:
		return "They were not suspended.", nil
	}
	count, err := env.Users.CountLinks(ctx, env.principal, after)
	if after.Suspended {
		return "That stops " + count.String() + ".", err
	}
	return count.DescribeResumed(), err
}
