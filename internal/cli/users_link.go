package cli

import (
	"context"

	"atajo/internal/core/auth"
	"atajo/internal/http/api"
)

type usersLink struct {
	Name    string `arg:"" help:"The user's name."`
	Subject string `arg:"" help:"Their sub claim at the provider, or their name in the proxy's header."`
	Issuer  string `placeholder:"URL" helpkey:"users link --issuer"`
}

func (cmd *usersLink) Run(ctx context.Context, c console, parent *usersCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		identity := auth.ExternalIdentity{Issuer: cmd.Issuer, Subject: cmd.Subject}
		user, err := env.SignOn.Link(ctx, env.principal, cmd.Name, identity)
		if err != nil {
			return err
		}
		message := "%q is linked to %q at %s."
		if !env.Sessions.Methods().Accepts(user.External) {
			message += " They can sign in that way once the server runs with that issuer."
		}
		return env.printResult(api.ShowUser(user), message, user.Name, user.External.Subject, user.External.Issuer)
	})
}

type usersUnlink struct {
	Name string `arg:"" help:"The user's name."`
}

func (cmd *usersUnlink) Run(ctx context.Context, c console, parent *usersCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		user, err := env.SignOn.Unlink(ctx, env.principal, cmd.Name)
		if err != nil {
			return err
		}
		return env.printResult(api.ShowUser(user), "%q no longer signs in by single sign-on.", user.Name)
	})
}

// formatIdentity returns the cell of a user's identity in a table.
func formatIdentity(user api.User) string {
	if user.Identity == nil {
		return "-"
	}
	return user.Identity.Subject + " at " + user.Identity.Issuer
}
