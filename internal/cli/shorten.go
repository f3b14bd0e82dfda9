package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/links"
)

type shortenCommand struct {
	URL    string  `arg:"" name:"url" help:"Where the link leads. A bare example.com/page gets https://."`
	Alias  *string `help:"The code to use instead of a generated one."`
	Domain string  `help:"One of the registered domains."`
	Owner  string  `default:"admin" help:"The user or team whose link it is."`
	linkFlags
	Private bool `group:"Options" help:"Use a code that is too long to guess."`
	Reuse   bool `group:"Options" help:"Print the owner's plain link to this URL, if there is one."`
	databaseFlags
}

func (shortenCommand) Help() string {
	return examples(
		"atajo shorten https://shop.example/sale",
		"atajo shorten shop.example/sale --alias sale --tags spring,mail --expires 7d",
		"atajo shorten shop.example/sale --utm-source newsletter --utm-medium email",
	)
}

func (cmd *shortenCommand) Run(ctx context.Context, c console) error {
	if cmd.Options.Password != nil && *cmd.Options.Password == "" {
		return newUsageError("--password: is empty; leave it out for a link without one")
	}
	if cmd.Owner == "" {
		return newUsageError("--owner: is empty; give the name of a user or a team")
	}
	return cmd.withServices(ctx, c, func(env commandEnv) error {
		owner, err := env.Owners.Get(ctx, env.principal, cmd.Owner)
		if err != nil {
			return fmt.Errorf("--owner: %w", err)
		}
		request := cmd.request()
		l, err := env.Links.Create(ctx, auth.Operator(owner), request)
		if err != nil {
			return err
		}
		shortURL := env.Domains.ShortURL(l)
		warnOfUnusedPlaceholder(c, request.Fields, l, shortURL)
		if flags := cmd.unappliedFlags(l); len(flags) > 0 {
			fmt.Fprintf(c.stderr, "An existing link was reused as it is, so %s had no effect. "+
				"To change it, use: atajo links edit %s\n", strings.Join(flags, " and "), shortURL)
		}
		return env.printResult(env.toAPILink(l), "%s", shortURL)
	})
}

// unappliedFlags returns the flags that ask for something that the link lacks, as only a reused link can.
func (cmd *shortenCommand) unappliedFlags(l *link.Link) []string {
	var flags []string
	if cmd.Title != nil && *cmd.Title != "" && *cmd.Title != l.Title {
		flags = append(flags, "--title")
	}
	isMissing := func(tag string) bool { return !slices.Contains(l.Tags, strings.TrimSpace(tag)) }
	if cmd.Tags != nil && slices.ContainsFunc(*cmd.Tags, isMissing) {
		flags = append(flags, "--tags")
	}
	return flags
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
