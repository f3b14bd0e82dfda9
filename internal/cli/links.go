package cli

import (
	"context"
	"fmt"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/http/api"
	"atajo/internal/service/links"
)

type linksCommand struct {
	databaseFlags
	List    linksList    `cmd:"" default:"withargs" help:"List links, newest first."`
	Show    linksShow    `cmd:"" help:"Show all about a link."`
	Edit    linksEdit    `cmd:"" help:"Change a link. An empty value clears a field."`
	Disable linksDisable `cmd:"" help:"Stop a link, and keep it."`
	Enable  linksEnable  `cmd:"" help:"Let a disabled link work again."`
	History linksHistory `cmd:"" help:"List a link's versions: who changed what, and when."`
	Revert  linksRevert  `cmd:"" help:"Put back an earlier version of a link."`
	Delete  linksDelete  `cmd:"" aliases:"remove" help:"Delete a link and its statistics."`
	Bulk    linksBulk    `cmd:"" help:"Edit or delete many links at once."`
}

func (linksCommand) Help() string {
	return examples(
		"atajo links list --tag spring --sort clicks",
		"atajo links edit sale --url shop.example/summer --expires never",
		"atajo links disable sale",
		"atajo links revert sale 2",
	)
}

type linksList struct {
	Search string `short:"q" field:"q" help:"Words in the code, a target, the title or a tag."`
	Domain string `help:"Only links on this domain."`
	Owner  string `help:"Only the links of this user or team."`
	Status string `help:"active, scheduled, expired, exhausted, disabled, blocked or suspended."`
	Sort   string `enum:"created,clicks" default:"created" help:"created or clicks."`
	Limit  int    `default:"50" help:"How many to show, up to 1,000."`
	Cursor string `help:"Go on where an earlier list ended."`
	linkFilterFlags
}

func (cmd *linksList) Run(ctx context.Context, c console, parent *linksCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		page, err := env.Links.List(ctx, env.principal, links.ListRequest{
			Filter:   links.Filter{Search: cmd.Search, Domain: cmd.Domain, Owner: cmd.Owner},
			Criteria: links.Criteria(cmd.linkFilterFlags),
			Status:   cmd.Status,
			Sort:     cmd.Sort,
			Page:     paging.Request{Limit: cmd.Limit, Cursor: cmd.Cursor},
		})
		if err != nil {
			return err
		}
		list := api.ListOf(page, env.toAPILink)
		table := formatTable(list.Items, "SHORT URL\tCLICKS\tSTATUS\tCREATED\tTARGET", linkRow)
		return env.printPage(c, list, table, page.Next)
	})
}

func linkRow(l api.Link) string {
	created := l.CreatedAt.Local().Format(time.DateOnly)
	target := truncate(l.URL, maxURLColumnWidth)
	return fmt.Sprintf("%s\t%d\t%s\t%s\t%s", l.ShortURL, l.Clicks, l.Status, created, target)
}

type linksShow struct{ linkArg }

func (cmd *linksShow) Run(ctx context.Context, c console, parent *linksCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		l, err := cmd.getLink(ctx, env)
		if err != nil {
			return err
		}
		return env.printLink(l)
	})
}

type linksEdit struct {
	changedLinkArg
	URL *string `name:"url" env:"ATAJO_LINK_URL" help:"Where the link leads."`
	// ATAJO_OWNER, which gives new links their owner, must not move every link that is edited.
	Owner *string `env:"ATAJO_LINK_OWNER" help:"Move the link, with its statistics, to this user or team."`
	linkFlags
	Locked *bool `group:"Options" negatable:"" help:"Disable the link, and keep its owner from changing it."`
	NoUTM  bool  `name:"no-utm" group:"UTM values" help:"Remove the values, except those that this command sets."`
}

func (cmd *linksEdit) Run(ctx context.Context, c console, parent *linksCommand) error {
	fields := cmd.fields()
	fields.Locked = cmd.Locked
	fields.Owner = cmd.Owner
	if cmd.URL != nil {
		fields.URL = new(link.WithScheme(*cmd.URL))
	}
	if cmd.NoUTM {
		fields.UTM = &link.UTM{}
	}
	if fields == (links.Fields{}) {
		return newUsageError("nothing to change; see the flags with: atajo links edit --help")
	}
	return parent.withServices(ctx, c, func(env commandEnv) error {
		l, err := cmd.editLink(ctx, env, fields)
		if err != nil {
			return err
		}
		warnOfUnusedPlaceholder(c, fields, l, env.Domains.ShortURL(l))
		return env.printLink(l)
	})
}

type linksDisable struct{ changedLinkArg }

func (cmd *linksDisable) Run(ctx context.Context, c console, parent *linksCommand) error {
	return parent.setDisabled(ctx, c, cmd.changedLinkArg, true)
}

type linksEnable struct{ changedLinkArg }

func (cmd *linksEnable) Run(ctx context.Context, c console, parent *linksCommand) error {
	return parent.setDisabled(ctx, c, cmd.changedLinkArg, false)
}

func (cmd *linksCommand) setDisabled(ctx context.Context, c console, arg changedLinkArg, disabled bool) error {
	return cmd.withServices(ctx, c, func(env commandEnv) error {
		l, err := arg.editLink(ctx, env, links.Fields{Disabled: &disabled})
		if err != nil {
			return err
		}
		apiLink := env.toAPILink(l)
		return env.printResult(apiLink, "%s is now %s.", apiLink.ShortURL, apiLink.Status)
	})
}

type linksDelete struct{ changedLinkArg }

func (cmd *linksDelete) Run(ctx context.Context, c console, parent *linksCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		ref := cmd.ref(env)
		if err := env.Links.DeleteIf(ctx, env.principal, ref, cmd.precondition()); err != nil {
			return cmd.explainNotFound(err)
		}
		return env.printResult(jsonObject{"deleted": ref.Code}, "Deleted %q.", ref.Code)
	})
}
