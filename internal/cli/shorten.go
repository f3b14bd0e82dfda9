package cli

import (
	"context"
	"fmt"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/links"
)

type shortenCommand struct {
	URL    string  `arg:"" name:"url" help:"Where the link leads. A bare example.com/page gets https://."`
	Alias  *string `help:"The code to use instead of a generated one."`
	Domain string  `help:"One of the registered domains."`
	Owner  string  `default:"admin" help:"Whose link it is."`
	linkFlags
	Private bool `group:"Options" help:"Use a code that is too long to guess."`
	Reuse   bool `group:"Options" help:"Print the owner's plain link to this URL, if there is one."`
	databaseFlags
}

func (shortenCommand) Help() string {
	return examples(
		"atajo shorten https://shop.example/sale",
		"atajo shorten shop.example/sale --alias sale --tags spring,mail --expires 7d",
	)
}

func (cmd *shortenCommand) Run(ctx context.Context, c console) error {
	if cmd.Options.Password != nil && *cmd.Options.Password == "" {
		return newUsageError("--password: is empty; leave it out for a link without one")
	}
	return cmd.withServices(ctx, c, func(env commandEnv) error {
		owner, err := env.Users.Get(ctx, env.principal, cmd.Owner)
		if err != nil {
			return fmt.Errorf("--owner: %w", err)
		}
		l, err := env.Links.Create(ctx, auth.Operator(owner), cmd.request())
		if err != nil {
			return err
		}
		return env.printResult(env.toAPILink(l), "%s", env.Domains.ShortURL(l))
	})
}

func (cmd *shortenCommand) request() links.CreateRequest {
	fields := cmd.fields()
	fields.URL = new(link.WithScheme(cmd.URL))
	return links.CreateRequest{
		Fields:  fields,
		Alias:   cmd.Alias,
		Domain:  cmd.Domain,
		Private: cmd.Private,
		Reuse:   cmd.Reuse,
	}
}
