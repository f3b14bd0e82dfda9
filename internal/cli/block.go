package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"atajo/internal/core/paging"
	"atajo/internal/http/api"
	"atajo/internal/service/blocks"
	"atajo/internal/storage/sqldb"
)

type blockCommand struct {
	databaseFlags
	Add    blockAdd    `cmd:"" default:"withargs" helpkey:"block add"`
	List   blockList   `cmd:"" help:"List the blocked hosts."`
	Remove blockRemove `cmd:"" aliases:"delete" help:"Lift a block."`
}

func (blockCommand) Help() string {
	return examples("atajo block add spam.example", "atajo block list", "atajo block remove spam.example")
}

type blockAdd struct {
	Host string `arg:"" help:"A host name or an address."`
}

func (cmd *blockAdd) Run(ctx context.Context, c console, parent *blockCommand, parsed *kong.Context) error {
	// "atajo block HOST" is short for "atajo block add HOST", so a mistyped subcommand such as "lst" arrives here as a
	// host. The short form therefore accepts only what looks like a domain name or an IP address.
	isShortForm := !slices.Contains(parsed.Args, "add")
	if isShortForm && !strings.ContainsAny(cmd.Host, ".:") {
		return newUsageError("expected add, list, remove, or a host such as spam.example")
	}
	return parent.withServices(ctx, c, func(env commandEnv) error {
		before, err := env.Blocks.Coverage(env.principal, cmd.Host)
		if err != nil {
			return err
		}
		blocked, err := env.Blocks.Add(ctx, env.principal, cmd.Host)
		if err != nil {
			return err
		}
		if warning := before.SuffixWarning(); warning != "" {
			fmt.Fprintf(c.stderr, "Warning: %s To undo it: atajo block remove %s\n", warning, blocked.Host)
		}
		message, err := describeBlock(ctx, env, before)
		if err != nil {
			return err
		}
		return env.printResult(api.ShowBlockedHost(blocked), "%s", message)
	})
}

// describeBlock says what blocking a host has changed, given how the host was covered before.
func describeBlock(ctx context.Context, env commandEnv, before blocks.Coverage) (string, error) {
	message := before.DescribeAddition()
	if before.Listed || len(before.Wider) > 0 {
		return message, nil
	}
	count, err := env.Blocks.CountLinks(ctx, env.principal, before.Host)
	lines := []string{message + " That stops " + count.String() + "."}
	lines = append(lines, env.Domains.DescribeIgnored(before.Includes)...)
	return strings.Join(lines, "\n"), err
}

type blockList struct{}

func (blockList) Run(ctx context.Context, c console, parent *blockCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		hosts, err := paging.All(func(page paging.Request) (paging.Page[sqldb.BlockedHost], error) {
			return env.Blocks.List(ctx, env.principal, page)
		})
		if err != nil {
			return err
		}
		return printList(env.printer, hosts, api.ShowBlockedHost, "HOST\tSINCE", blockedHostRow)
	})
}

func blockedHostRow(blocked api.BlockedHost) string {
	return blocked.Host + "\t" + blocked.CreatedAt.Format(time.DateOnly)
}

type blockRemove struct {
	Host string `arg:"" help:"A host from: atajo block list"`
}

func (cmd *blockRemove) Run(ctx context.Context, c console, parent *blockCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		if err := env.Blocks.Remove(ctx, env.principal, cmd.Host); err != nil {
			return err
		}
		message, err := env.Blocks.DescribeRemoval(ctx, env.principal, cmd.Host)
		if err != nil {
			return err
		}
		return env.printResult(jsonObject{"deleted": cmd.Host}, "%s", message)
	})
}
