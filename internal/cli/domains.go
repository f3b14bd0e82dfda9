package cli

import (
	"context"
	"fmt"

	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/http/api"
	"atajo/internal/service/domains"
)

type domainsCommand struct {
	databaseFlags
	List   domainsList   `cmd:"" default:"1" help:"List the domains."`
	Add    domainsAdd    `cmd:"" aliases:"create" help:"Add a domain."`
	Edit   domainsEdit   `cmd:"" help:"Change a domain, or the default one. An empty value clears a field."`
	Delete domainsDelete `cmd:"" aliases:"remove" help:"Delete a domain that has no links."`
}

func (domainsCommand) Help() string {
	return examples(
		"atajo domains add go.example.com --root-url https://example.com",
		"atajo domains edit go.example.com --not-found-url https://example.com/404",
	)
}

type domainsList struct{}

func (domainsList) Run(ctx context.Context, c console, parent *domainsCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		all, err := paging.All(func(page paging.Request) (paging.Page[link.Domain], error) {
			return env.Domains.List(env.principal, page)
		})
		if err != nil {
			return err
		}
		return printList(env.printer, all, api.ShowDomain, "NAME\tROOT\tNOT FOUND", domainRow)
	})
}

func domainRow(domain api.Domain) string {
	name := domain.Name
	if domain.Default {
		name += " (default)"
	}
	return fmt.Sprintf("%s\t%s\t%s", name, optionalURLCell(domain.RootURL), optionalURLCell(domain.NotFoundURL))
}

func optionalURLCell(url *string) string {
	if url == nil {
		return "-"
	}
	return truncate(*url, maxURLColumnWidth)
}

// domainArgs are the argument and flags that "domains add" and "domains edit" share. A flag that is not given is nil.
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
	return parent.withServices(ctx, c, func(env commandEnv) error {
		preview, err := env.Domains.Preview(ctx, env.principal, cmd.Name)
		if err != nil {
			return err
		}
		domain, err := env.Domains.Create(ctx, env.principal, cmd.Name, cmd.fields())
		if err != nil {
			return err
		}
		if !preview.Links.None() {
			warnOfTakeover(c, env, preview)
		}
		return env.printResult(api.ShowDomain(domain),
			"Added %[1]s. To use it: atajo shorten URL --domain %[1]s", domain.Name)
	})
}

// warnOfTakeover warns that existing links lead to a domain that was just added.
func warnOfTakeover(c console, env commandEnv, preview domains.Preview) {
	fmt.Fprintf(c.stderr, "Warning: %s is the target of %s. %s\n", preview.Name, preview.Links, domains.TakeoverEffect)
	for _, example := range preview.Links.Examples {
		target := truncate(example.URL, maxURLColumnWidth)
		fmt.Fprintf(c.stderr, "  %s -> %s\n", env.Domains.ShortURL(example.Link), target)
	}
	fmt.Fprintf(c.stderr, "To undo it: atajo domains delete %s\n", preview.Name)
}

type domainsEdit struct{ domainArgs }

func (cmd *domainsEdit) Run(ctx context.Context, c console, parent *domainsCommand) error {
	if cmd.fields() == (domains.Fields{}) {
		return newUsageError("nothing to change; give --root-url or --not-found-url")
	}
	return parent.withServices(ctx, c, func(env commandEnv) error {
		domain, err := env.Domains.Edit(ctx, env.principal, cmd.Name, cmd.fields())
		if err != nil {
			return err
		}
		return env.printResult(api.ShowDomain(domain), "Changed %s.", domain.Name)
	})
}

type domainsDelete struct {
	Name string `arg:"" help:"The host name."`
}

func (cmd *domainsDelete) Run(ctx context.Context, c console, parent *domainsCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		if err := env.Domains.Delete(ctx, env.principal, cmd.Name); err != nil {
			return err
		}
		return env.printResult(jsonObject{"deleted": cmd.Name}, "Deleted %s.", cmd.Name)
	})
}
