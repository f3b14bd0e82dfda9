package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"atajo/internal/core/paging"
	"atajo/internal/http/api"
	"atajo/internal/storage/sqldb"
)

type blockCommand struct {
	directFlags
	Add    blockAdd    `cmd:"" default:"withargs" help:"Stop all links to a host and its subdomains, and refuse new ones."`
	List   blockList   `cmd:"" help:"List the blocked hosts."`
	Remove blockRemove `cmd:"" aliases:"delete" help:"Lift a block."`
}

func (blockCommand) Help() string {
	return "Examples:\n\n  atajo block add spam.example\n  atajo block list\n  atajo block remove spam.example"
}

type blockAdd struct {
	Host string `arg:"" help:"A host name or an address."`
}

func (cmd *blockAdd) Run(ctx context.Context, c console, parent *blockCommand, parsed *kong.Context) error {
	// "atajo block HOST" is short for this command, and a mistyped command is no host.
	if !strings.ContainsAny(cmd.Host, ".:") && !slices.Contains(parsed.Args, "add") {
		return usageError{errors.New("expected add, list, remove, or a host such as spam.example")}
	}
	return parent.with(ctx, c, func(s session) error {
		b, err := s.Blocks.Add(ctx, s.caller, cmd.Host)
		if err != nil {
			return err
		}
		return s.report(api.ShowBlockedHost(b), "Blocked %s and its subdomains.", b.Host)
	})
}

type blockList struct{}

func (blockList) Run(ctx context.Context, c console, parent *blockCommand) error {
	return parent.with(ctx, c, func(s session) error {
		hosts, err := all(api.ShowBlockedHost, func(p paging.Request) (paging.Page[sqldb.BlockedHost], error) {
			return s.Blocks.List(ctx, s.caller, p)
		})
		if err != nil {
			return err
		}
		return table(s, hosts, "HOST\tSINCE", func(b api.BlockedHost) string { return b.Host + "\t" + b.CreatedAt.Format(time.DateOnly) })
	})
}

type blockRemove struct {
	Host string `arg:"" help:"A host from: atajo block list"`
}

func (cmd *blockRemove) Run(ctx context.Context, c console, parent *blockCommand) error {
	return parent.with(ctx, c, func(s session) error {
		if err := s.Blocks.Remove(ctx, s.caller, cmd.Host); err != nil {
			return err
		}
		return s.report(map[string]any{"deleted": cmd.Host}, "Links to %s work again.", cmd.Host)
	})
}
