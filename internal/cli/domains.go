package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/http/api"
	"atajo/internal/service/domains"
)

type domainsCommand struct {
	directFlags
	List   domainsList   `cmd:"" default:"1" help:"List the domains."`
	Add    domainsAdd    `cmd:"" aliases:"create" help:"Add a domain."`
	Edit   domainsEdit   `cmd:"" help:"Change a domain, or the default one. An empty value clears a field."`
	Delete domainsDelete `cmd:"" aliases:"remove" help:"Delete a domain that has no links."`
}

func (domainsCommand) Help() string {
	return "Examples:\n\n  atajo domains add go.example.com --root-url https://example.com\n  atajo domains edit go.example.com --not-found-url https://example.com/404"
}

type domainsList struct{}

func (domainsList) Run(ctx context.Context, c console, parent *domainsCommand) error {
	return parent.with(ctx, c, func(s session) error {
		domains, err := all(api.ShowDomain, func(p paging.Request) (paging.Page[link.Domain], error) { return s.Domains.List(s.caller, p) })
		if err != nil {
			return err
		}
		return table(s, domains, "NAME\tROOT\tNOT FOUND", func(d api.Domain) string {
			if d.Default {
				d.Name += " (default)"
			}
			return fmt.Sprintf("%s\t%s\t%s", d.Name, cut(*cmp.Or(d.RootURL, new("-")), 60), cut(*cmp.Or(d.NotFoundURL, new("-")), 60))
		})
	})
}

type domainArgs struct {
	Name        string  `arg:"" help:"The host name."`
	RootURL     *string `name:"root-url" placeholder:"URL" help:"Where / leads, instead of the dashboard."`
	NotFoundURL *string `name:"not-found-url" placeholder:"URL" help:"Where a visit goes instead of 404."`
}

func (a domainArgs) fields() domains.Fields {
	return domains.Fields{RootURL: a.RootURL, NotFoundURL: a.NotFoundURL}
}

type domainsAdd struct{ domainArgs }

func (cmd *domainsAdd) Run(ctx context.Context, c console, parent *domainsCommand) error {
	return parent.with(ctx, c, func(s session) error {
		d, err := s.Domains.Create(ctx, s.caller, cmd.Name, cmd.fields())
		if err != nil {
			return err
		}
		return s.report(api.ShowDomain(d), "Added %s. To use it: atajo shorten URL --domain %[1]s", d.Name)
	})
}

type domainsEdit struct{ domainArgs }

func (cmd *domainsEdit) Run(ctx context.Context, c console, parent *domainsCommand) error {
	if cmd.fields() == (domains.Fields{}) {
		return usageError{errors.New("nothing to change; give --root-url or --not-found-url")}
	}
	return parent.with(ctx, c, func(s session) error {
		d, err := s.Domains.Edit(ctx, s.caller, cmd.Name, cmd.fields())
		if err != nil {
			return err
		}
		return s.report(api.ShowDomain(d), "Changed %s.", d.Name)
	})
}

type domainsDelete struct {
	Name string `arg:"" help:"The host name."`
}

func (cmd *domainsDelete) Run(ctx context.Context, c console, parent *domainsCommand) error {
	return parent.with(ctx, c, func(s session) error {
		if err := s.Domains.Delete(ctx, s.caller, cmd.Name); err != nil {
			return err
		}
		return s.report(map[string]any{"deleted": cmd.Name}, "Deleted %s.", cmd.Name)
	})
}
