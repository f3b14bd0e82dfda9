package cli

import (
	"context"
	"fmt"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/paging"
	"atajo/internal/http/api"
)

type teamsCommand struct {
	databaseFlags
	List         teamsList         `cmd:"" default:"1" help:"List teams."`
	Create       teamsCreate       `cmd:"" help:"Create a team."`
	Rename       teamsRename       `cmd:"" help:"Give a team another name."`
	Transfer     teamsTransfer     `cmd:"" help:"Move all of a team's links to a user or another team."`
	Delete       teamsDelete       `cmd:"" help:"Delete a team that owns no links, and its keys."`
	Members      teamsMembers      `cmd:"" help:"List a team's members."`
	SetMember    teamsSetMember    `cmd:"" help:"Add a user to a team, or change their role in it."`
	RemoveMember teamsRemoveMember `cmd:"" help:"Take a user out of a team."`
}

func (teamsCommand) Help() string {
	return examples(
		"atajo teams create marketing",
		"atajo teams set-member marketing ana --role manager",
		"atajo shorten shop.example/sale --owner marketing",
	)
}

// teamArg is the argument with which a command names a team.
type teamArg struct {
	Team string `arg:"" help:"The team's name."`
}

type teamsList struct{}

func (teamsList) Run(ctx context.Context, c console, parent *teamsCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		teams, err := paging.All(func(page paging.Request) (paging.Page[auth.Account], error) {
			return env.Teams.List(ctx, env.principal, page)
		})
		if err != nil {
			return err
		}
		jobs, err := env.Reassignments.UnderWay(ctx, env.principal)
		if err != nil {
			return err
		}
		return printList(env.printer, teams, api.ShowTeamWith(jobs), "NAME\tCREATED", teamRow)
	})
}

func teamRow(team api.Team) string {
	name := team.Name
	if team.Transfer != nil {
		name += " (links moving to " + team.Transfer.To + ")"
	}
	return fmt.Sprintf("%s\t%s", name, team.CreatedAt.Format(time.DateOnly))
}

type teamsCreate struct{ teamArg }

func (cmd *teamsCreate) Run(ctx context.Context, c console, parent *teamsCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		team, err := env.Teams.Create(ctx, env.principal, cmd.Team)
		if err != nil {
			return err
		}
		return env.printResult(api.ShowTeam(team),
			"Created the team %[1]q.\nTo add its first manager: atajo teams set-member %[1]q USER --role manager",
			team.Name)
	})
}

type teamsRename struct {
	teamArg
	Name string `arg:"" help:"The new name."`
}

func (cmd *teamsRename) Run(ctx context.Context, c console, parent *teamsCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		team, err := env.Teams.Rename(ctx, env.principal, cmd.Team, cmd.Name)
		if err != nil {
			return err
		}
		return env.printResult(api.ShowTeam(team), "%q is now named %q.", cmd.Team, team.Name)
	})
}

type teamsDelete struct{ teamArg }

func (cmd *teamsDelete) Run(ctx context.Context, c console, parent *teamsCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		if err := env.Teams.Delete(ctx, env.principal, cmd.Team); err != nil {
			return err
		}
		return env.printResult(jsonObject{"deleted": cmd.Team}, "Deleted %q.", cmd.Team)
	})
}

type teamsMembers struct{ teamArg }

func (cmd *teamsMembers) Run(ctx context.Context, c console, parent *teamsCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		members, err := paging.All(func(page paging.Request) (paging.Page[auth.Member], error) {
			return env.Teams.Members(ctx, env.principal, cmd.Team, page)
		})
		if err != nil {
			return err
		}
		return printList(env.printer, members, api.ShowMember, "USER\tROLE", memberRow)
	})
}

func memberRow(member api.Member) string {
	if !member.Active {
		return fmt.Sprintf("%s\t%s (not active)", member.User, member.Role)
	}
	return fmt.Sprintf("%s\t%s", member.User, member.Role)
}

type teamsSetMember struct {
	teamArg
	User string        `arg:"" help:"The user's name."`
	Role auth.TeamRole `required:"" help:"viewer, editor or manager."`
}

func (cmd *teamsSetMember) Run(ctx context.Context, c console, parent *teamsCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		member, err := env.Teams.SetMember(ctx, env.principal, cmd.Team, cmd.User, cmd.Role)
		if err != nil {
			return err
		}
		return env.printResult(api.ShowMember(member),
			"%q now has the role %s in %q.", member.User.Name, member.Role, cmd.Team)
	})
}

type teamsRemoveMember struct {
	teamArg
	User string `arg:"" help:"The user's name."`
}

func (cmd *teamsRemoveMember) Run(ctx context.Context, c console, parent *teamsCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		if err := env.Teams.RemoveMember(ctx, env.principal, cmd.Team, cmd.User); err != nil {
			return err
		}
		return env.printResult(jsonObject{"removed": cmd.User}, "%q is no longer in %q.", cmd.User, cmd.Team)
	})
}
