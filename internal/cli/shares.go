package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/core/share"
	"atajo/internal/http/api"
	"atajo/internal/service/shares"
)

type sharesCommand struct {
	databaseFlags
	List   sharesList   `cmd:"" default:"1" help:"List shares, without their addresses."`
	Create sharesCreate `cmd:"" help:"Share a link's or a tag's statistics, and print the address, once."`
	Delete sharesDelete `cmd:"" aliases:"revoke" help:"Revoke a share at once."`
}

func (sharesCommand) Help() string {
	return "Anybody who has a share's address can read those statistics, and nothing else.\n\n" +
		examples(
			"atajo shares create sale --expires 30d",
			`atajo shares create --tag spring --owner sales --name "Spring campaign"`,
			"atajo shares revoke 3",
		)
}

type sharesList struct {
	Owner string `env:"ATAJO_SHARE_OWNER" help:"Only this user's or team's shares."`
}

func (cmd *sharesList) Run(ctx context.Context, c console, parent *sharesCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		listed, err := paging.All(func(page paging.Request) (paging.Page[*share.Share], error) {
			return env.Shares.List(ctx, env.principal, cmd.Owner, page)
		})
		if err != nil {
			return err
		}
		show := func(s *share.Share) api.Share { return api.ShowShare(s, env.Domains.BaseURL()) }
		return printList(env.printer, listed, show, "ID\tSHOWS\tOWNER\tCREATED\tBY\tEXPIRES\tSTATUS\tNAME", shareRow)
	})
}

func shareRow(s api.Share) string {
	var subject string
	if s.Tag != nil {
		subject = "tag " + *s.Tag
	} else {
		subject = *s.Domain + "/" + *s.Code
	}
	expires := "-"
	if s.ExpiresAt != nil {
		expires = s.ExpiresAt.Format(time.RFC3339)
	}
	status := s.Status
	if s.Error != nil {
		status += ": " + *s.Error
	}
	return strings.Join([]string{
		strconv.FormatInt(s.ID, 10), subject, s.Owner, s.CreatedAt.Format(time.DateOnly), s.CreatedBy, expires, status,
		s.Name,
	}, "\t")
}

// sharesCreate names its own variables, so that those which are set for new links do not apply.
type sharesCreate struct {
	Code    string   `arg:"" optional:"" help:"The link's code, or its short URL. Give either this or --tag."`
	Domain  string   `env:"ATAJO_SHARE_DOMAIN" help:"The link's domain, if it is not the default one."`
	Tag     string   `env:"ATAJO_SHARE_TAG" help:"Show all links of one owner that have this tag."`
	Owner   string   `env:"ATAJO_SHARE_OWNER" help:"The user or the team whose tag it is; admin unless given."`
	Name    string   `env:"ATAJO_SHARE_NAME" help:"The heading of the page."`
	Expires linkTime `env:"ATAJO_SHARE_EXPIRES" field:"expiresAt" placeholder:"WHEN" helpkey:"shares --expires"`
}

func (cmd *sharesCreate) Run(ctx context.Context, c console, parent *sharesCommand) error {
	if cmd.Code == "" && cmd.Tag == "" {
		return newUsageError("give the code of a link, or --tag")
	}
	return parent.withServices(ctx, c, func(env commandEnv) error {
		request := shares.Request{
			Link:      linkArg{Code: cmd.Code, Domain: cmd.Domain}.ref(env),
			Tag:       cmd.Tag,
			Owner:     cmd.Owner,
			Name:      cmd.Name,
			ExpiresAt: time.Time(cmd.Expires),
		}
		if cmd.Tag != "" {
			request.Owner = cmp.Or(cmd.Owner, auth.AdminName)
		}
		created, url, err := env.Shares.Create(ctx, env.principal, request)
		if errs.KindOf(err) == errs.KindNotFound {
			return fmt.Errorf("%s: %w", cmd.Code, err)
		}
		if err != nil {
			return err
		}
		shown := api.ShowShare(created, env.Domains.BaseURL())
		shown.URL = url
		return env.printResult(shown, "%s", url)
	})
}

type sharesDelete struct {
	ID int64 `arg:"" help:"The share's ID, from: atajo shares list"`
}

func (cmd *sharesDelete) Run(ctx context.Context, c console, parent *sharesCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		if err := env.Shares.Revoke(ctx, env.principal, cmd.ID); err != nil {
			return err
		}
		return env.printResult(jsonObject{"deleted": cmd.ID}, "Revoked the share %d.", cmd.ID)
	})
}
