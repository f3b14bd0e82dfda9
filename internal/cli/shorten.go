package cli

import (
	"context"
	"errors"
	"fmt"

	"atajo/internal/core/link"
	"atajo/internal/http/api"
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
	directFlags
}

func (shortenCommand) Help() string {
	return "Examples:\n\n  atajo shorten https://shop.example/sale\n  atajo shorten shop.example/sale --alias sale --tags spring,mail --expires 7d"
}

func (cmd *shortenCommand) Run(ctx context.Context, c console) error {
	if cmd.Password != nil && *cmd.Password == "" {
		return usageError{errors.New("--password: is empty; leave it out for a link without one")}
	}
	return cmd.with(ctx, c, func(s session) (err error) {
		if s.caller.User, err = s.Users.Get(ctx, s.caller, cmd.Owner); err != nil {
			return fmt.Errorf("--owner: %w", err)
		}
		request := links.CreateRequest{Fields: cmd.fields(), Alias: cmd.Alias, Domain: cmd.Domain, Private: cmd.Private, Reuse: cmd.Reuse}
		request.URL = new(link.WithScheme(cmd.URL))
		l, err := s.Links.Create(ctx, s.caller, request)
		if err != nil {
			return err
		}
		return s.report(api.ShowLink(l, s.Services), "%s", s.Domains.ShortURL(l))
	})
}
