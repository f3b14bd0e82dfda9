package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/http/api"
	"atajo/internal/service/links"
)

type linksCommand struct {
	directFlags
	List    linksList    `cmd:"" default:"withargs" help:"List links, newest first."`
	Show    linksShow    `cmd:"" help:"Show all about a link."`
	Edit    linksEdit    `cmd:"" help:"Change a link. An empty value clears a field."`
	Disable linksDisable `cmd:"" help:"Stop a link, and keep it."`
	Enable  linksEnable  `cmd:"" help:"Let a disabled link work again."`
	Delete  linksDelete  `cmd:"" aliases:"remove" help:"Delete a link and its statistics."`
}

func (linksCommand) Help() string {
	return "Examples:\n\n  atajo links list --tag spring --sort clicks\n  atajo links edit sale --url shop.example/summer --expires never\n  atajo links disable sale"
}

type linksList struct {
	Search string `short:"q" field:"q" help:"Part of the code, target, title or a tag."`
	Tag    string `help:"Only links with this tag."`
	Domain string `help:"Only links on this domain."`
	Owner  string `help:"Only this user's links."`
	Status string `help:"active, scheduled, expired, exhausted, disabled, blocked or suspended."`
	Sort   string `enum:"created,clicks" default:"created" help:"created or clicks."`
	Limit  int    `default:"50" help:"How many to show, up to 1,000."`
	Cursor string `help:"Go on where an earlier list ended."`
}

func (cmd *linksList) Run(ctx context.Context, c console, parent *linksCommand) error {
	return parent.with(ctx, c, func(s session) error {
		page, err := s.Links.List(ctx, s.caller, links.ListRequest{
			Filter: links.Filter{Search: cmd.Search, Domain: cmd.Domain, Owner: cmd.Owner},
			Tag:    cmd.Tag,
			Status: cmd.Status,
			Sort:   cmd.Sort,
			Page:   paging.Request{Limit: cmd.Limit, Cursor: cmd.Cursor},
		})
		if err != nil {
			return err
		}
		list := api.ListOf(page, func(l *link.Link) api.Link { return api.ShowLink(l, s.Services) })
		if page.Next != "" && !s.json {
			defer fmt.Fprintln(c.log, "There are more; add --cursor", page.Next)
		}
		return s.report(list, "%s", columns(list.Items, "SHORT URL\tCLICKS\tSTATUS\tCREATED\tTARGET", func(l api.Link) string {
			return fmt.Sprintf("%s\t%d\t%s\t%s\t%s", l.ShortURL, l.Clicks, l.Status, l.CreatedAt.Local().Format(time.DateOnly), cut(l.URL, 60))
		}))
	})
}

type linksShow struct{ linkArg }

func (cmd *linksShow) Run(ctx context.Context, c console, parent *linksCommand) error {
	return parent.with(ctx, c, func(s session) error {
		l, err := s.Links.Get(ctx, s.caller, cmd.ref(s))
		if err != nil {
			return cmd.explain(err)
		}
		return s.showLink(l)
	})
}

func (s session) showLink(l *link.Link) error {
	var lines []string
	add := func(set bool, name string, value any) {
		if t, ok := value.(time.Time); ok {
			value = t.Local().Format("2006-01-02 15:04 MST")
		}
		if set {
			lines = append(lines, fmt.Sprintf("%-14s %v", name, value))
		}
	}
	shown, o := api.ShowLink(l, s.Services), l.Opts()
	add(true, "Short URL", shown.ShortURL)
	add(true, "Target", l.URL)
	add(l.Title != "", "Title", l.Title)
	add(len(l.Tags) > 0, "Tags", strings.Join(l.Tags, ", "))
	add(true, "Status", shown.Status)
	add(l.Locked, "Locked", "yes")
	add(true, "Clicks", l.Clicks)
	add(l.Owner != 0, "Owner", l.OwnerName)
	add(true, "Created", l.CreatedAt)
	add(!o.StartsAt.IsZero(), "Starts", o.StartsAt)
	add(!l.ExpiresAt.IsZero(), "Expires", l.ExpiresAt)
	add(o.MaxClicks > 0, "Click limit", fmt.Sprintf("%d, of which %d spent", o.MaxClicks, l.Spent))
	add(o.ExpiredURL != "", "When expired", o.ExpiredURL)
	add(shown.HasPassword, "Password", "yes")
	add(o.ForwardQuery, "Forward query", "yes")
	for _, r := range o.Rules {
		conditions := strings.ReplaceAll(fmt.Sprint(r.If.Country, r.If.Language, r.If.Device, r.If.System), "[]", "")
		add(true, "Rule", strings.Join(strings.Fields(conditions), " ")+" to "+r.URL)
	}
	for _, side := range o.Split {
		add(true, "Split", fmt.Sprintf("%d to %s", side.Weight, side.URL))
	}
	return s.report(shown, "%s", strings.Join(lines, "\n"))
}

type linksEdit struct {
	linkArg
	URL *string `name:"url" env:"ATAJO_LINK_URL" help:"Where the link leads."`
	linkFlags
	Locked *bool `group:"Options" negatable:"" help:"Disable the link, and keep its owner from changing it."`
}

func (cmd *linksEdit) Run(ctx context.Context, c console, parent *linksCommand) error {
	fields := cmd.fields()
	if fields.Locked = cmd.Locked; cmd.URL != nil {
		fields.URL = new(link.WithScheme(*cmd.URL))
	}
	if fields == (links.Fields{}) {
		return usageError{errors.New("nothing to change; see the flags with: atajo links edit --help")}
	}
	return parent.with(ctx, c, func(s session) error {
		l, err := s.Links.Edit(ctx, s.caller, cmd.ref(s), fields)
		if err != nil {
			return cmd.explain(err)
		}
		return s.showLink(l)
	})
}

type (
	linksDisable struct{ linkArg }
	linksEnable  struct{ linkArg }
)

func (cmd *linksDisable) Run(ctx context.Context, c console, parent *linksCommand) error {
	return parent.setDisabled(ctx, c, cmd.linkArg, true)
}

func (cmd *linksEnable) Run(ctx context.Context, c console, parent *linksCommand) error {
	return parent.setDisabled(ctx, c, cmd.linkArg, false)
}

func (cmd *linksCommand) setDisabled(ctx context.Context, c console, arg linkArg, disabled bool) error {
	return cmd.with(ctx, c, func(s session) error {
		l, err := s.Links.Edit(ctx, s.caller, arg.ref(s), links.Fields{Disabled: &disabled})
		if err != nil {
			return arg.explain(err)
		}
		shown := api.ShowLink(l, s.Services)
		return s.report(shown, "%s is now %s.", shown.ShortURL, shown.Status)
	})
}

type linksDelete struct{ linkArg }

func (cmd *linksDelete) Run(ctx context.Context, c console, parent *linksCommand) error {
	return parent.with(ctx, c, func(s session) error {
		ref := cmd.ref(s)
		if err := s.Links.Delete(ctx, s.caller, ref); err != nil {
			return cmd.explain(err)
		}
		return s.report(map[string]any{"deleted": ref.Code}, "Deleted %q.", ref.Code)
	})
}
