package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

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

	Certificates domainsCertificates `cmd:"" help:"Show each domain's certificate for HTTPS, or what is wrong with it."`
	Retry        domainsRetry        `cmd:"" help:"Have a certificate that failed ordered again now."`
}

func (domainsCommand) Help() string {
	return examples(
		"atajo domains add go.example.com --root-url https://example.com",
		"atajo domains edit go.example.com --not-found-url https://example.com/404",
		"atajo domains edit go.example.com --suggest --asset-links assetlinks.json",
		"atajo domains certificates",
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
		return printList(env.printer, all, api.ShowDomain, "NAME\tROOT\tNOT FOUND\tUNKNOWN PATH\tALSO", domainRow)
	})
}

func domainRow(domain api.Domain) string {
	name := domain.Name
	if domain.Default {
		name += " (default)"
	}
	var others []string
	if domain.Suggest {
		others = append(others, "suggest")
	}
	if domain.AppleAppSiteAssociation.IsSet() {
		others = append(others, "apple-app-site-association")
	}
	if domain.AssetLinks.IsSet() {
		others = append(others, "asset-links")
	}
	return strings.Join([]string{
		name,
		optionalURLCell(domain.RootURL),
		optionalURLCell(domain.NotFoundURL),
		optionalURLCell(domain.UnknownPathURL),
		cmp.Or(strings.Join(others, ", "), "-"),
	}, "\t")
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

	UnknownPathURL *string `name:"unknown-path-url" placeholder:"URL" help:"The same for a path like /a/b, or none."`

	Suggest *bool `negatable:"" help:"Show signed-in people links like an unknown name."`

	Apple *string `name:"apple-app-site-association" placeholder:"FILE" help:"The JSON for iOS apps; - for stdin."`

	AssetLinks *string `name:"asset-links" placeholder:"FILE" help:"The JSON for Android apps; - for stdin."`
}

func (a domainArgs) fields(c console) (fields domains.Fields, err error) {
	if a.Apple != nil && a.AssetLinks != nil && *a.Apple == "-" && *a.AssetLinks == "-" {
		return fields, newUsageError("only one of the two files can come from stdin")
	}
	fields = domains.Fields{
		RootURL:        a.RootURL,
		NotFoundURL:    a.NotFoundURL,
		UnknownPathURL: a.UnknownPathURL,
		Suggest:        a.Suggest,
	}
	fields.AppleAppSiteAssociation, err = readAssociationFile(c, a.Apple)
	if err != nil {
		return fields, err
	}
	fields.AssetLinks, err = readAssociationFile(c, a.AssetLinks)
	return fields, err
}

// readAssociationFile returns the content of the file that a flag names. A path that is nil or empty is returned as
// it is, since it keeps or clears the field.
func readAssociationFile(c console, path *string) (*string, error) {
	const maxBytes = 8 * link.MaxAssociationBytes // The limit does not count white space.
	if path == nil || *path == "" {
		return path, nil
	}
	source := c.stdin
	if *path != "-" {
		file, err := os.Open(*path)
		if err != nil {
			return nil, fmt.Errorf("cannot read %.200s: %w", *path, errors.Unwrap(err))
		}
		defer file.Close()
		source = file
	}
	content, err := io.ReadAll(io.LimitReader(source, maxBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(content) > maxBytes:
		return nil, fmt.Errorf("%s is too large; the limit is %d bytes of JSON", *path, link.MaxAssociationBytes)
	case strings.TrimSpace(string(content)) == "":
		return nil, fmt.Errorf(`%s is empty; to remove the domain's file, give "" as the flag's value`, *path)
	}
	return new(string(content)), nil
}

type domainsAdd struct{ domainArgs }

func (cmd *domainsAdd) Run(ctx context.Context, c console, parent *domainsCommand) error {
	fields, err := cmd.fields(c)
	if err != nil {
		return err
	}
	return parent.withServices(ctx, c, func(env commandEnv) error {
		preview, err := env.Domains.Preview(ctx, env.principal, cmd.Name)
		if err != nil {
			return err
		}
		domain, err := env.Domains.Create(ctx, env.principal, cmd.Name, fields)
		if err != nil {
			return err
		}
		if !preview.Links.None() {
			warnOfTakeover(c, env, preview)
		}
		return env.printResult(api.ShowDomain(domain),
			"Added %[1]s. %[2]s\nTo use it: atajo shorten URL --domain %[1]s",
			domain.Name, env.Domains.DNSAdvice(domain))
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
	fields, err := cmd.fields(c)
	if err != nil {
		return err
	}
	if fields == (domains.Fields{}) {
		return newUsageError("nothing to change; give a flag such as --root-url, --not-found-url or --suggest")
	}
	return parent.withServices(ctx, c, func(env commandEnv) error {
		domain, err := env.Domains.Edit(ctx, env.principal, cmd.Name, fields)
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
