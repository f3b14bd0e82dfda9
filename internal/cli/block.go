package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/http/api"
	"atajo/internal/service/blocks"
	"atajo/internal/storage/sqldb"
)

type blockCommand struct {
	databaseFlags
	Add    blockAdd    `cmd:"" default:"withargs" helpkey:"block add"`
	List   blockList   `cmd:"" help:"List the hosts and URLs that have a block of their own, or search all blocks."`
	Remove blockRemove `cmd:"" aliases:"delete" help:"Lift the block of a host or a URL."`
	Load   blockLoad   `cmd:"" help:"Load a blocklist from a file, or replace it as a whole."`
	Lists  blockLists  `cmd:"" help:"List the blocklists."`
	Unload blockUnload `cmd:"" help:"Remove a blocklist with all its entries."`
}

func (blockCommand) Help() string {
	return examples(
		"atajo block add spam.example",
		"atajo block add https://forms.example/d/1a2b",
		"atajo block load phishing hosts.txt",
		"atajo block list --search spam",
		"atajo block remove spam.example",
	)
}

type blockAdd struct {
	Host string `arg:"" name:"host-or-url" help:"A host name or an address; or a URL with a path or a query."`
}

func (cmd *blockAdd) Run(ctx context.Context, c console, parent *blockCommand, parsed *kong.Context) error {
	// "atajo block HOST" is short for "atajo block add HOST", so a mistyped subcommand such as "lst" arrives here as a
	// host. The short form therefore accepts only what looks like a domain name or an IP address.
	isShortForm := !slices.Contains(parsed.Args, "add")
	if isShortForm && !strings.ContainsAny(cmd.Host, ".:") {
		return newUsageError("expected add, list, remove, load, lists, unload, or a host such as spam.example")
	}
	return parent.withServices(ctx, c, func(env commandEnv) error {
		if blocks.NamesURL(cmd.Host) {
			return blockURL(ctx, env, cmd.Host)
		}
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

// blockURL blocks a URL, and prints what that has changed.
func blockURL(ctx context.Context, env commandEnv, url string) error {
	before, err := env.Blocks.URLCoverage(env.principal, "url", url)
	if err != nil {
		return err
	}
	blocked, err := env.Blocks.AddURL(ctx, env.principal, url)
	if err != nil {
		return err
	}
	lines := []string{before.DescribeAddition()}
	if !before.Listed && len(before.Others) == 0 {
		count, err := env.Blocks.CountBlockLinks(ctx, env.principal, blocked.Block)
		if err != nil {
			return err
		}
		lines[0] += " That stops " + count.String() + "."
		lines = append(lines, env.Domains.DescribeIgnored(blocked.Block.Covers)...)
	}
	return env.printResult(api.ShowBlockedURL(blocked), "%s", strings.Join(lines, "\n"))
}

type blockList struct {
	Search string `short:"q" field:"q" env:"ATAJO_ONLY_BLOCKS" helpkey:"block list --search"`
	Limit  int    `help:"How many results of a search to show, up to 1,000; 50 unless set."`
	Cursor string `help:"Go on where an earlier search ended."`
}

func (cmd *blockList) Run(ctx context.Context, c console, parent *blockCommand, parsed *kong.Context) error {
	if err := rejectBlankFilters(parsed); err != nil {
		return err
	}
	if cmd.Search == "" && (cmd.Limit != 0 || cmd.Cursor != "") {
		return newUsageError("--limit and --cursor need --search; without it, the list is complete")
	}
	return parent.withServices(ctx, c, func(env commandEnv) error {
		if cmd.Search == "" {
			return printSingleBlocks(ctx, env)
		}
		page, err := env.Blocks.Search(ctx, env.principal, cmd.Search,
			paging.Request{Limit: cmd.Limit, Cursor: cmd.Cursor})
		if err != nil {
			return err
		}
		list := api.ListOf(page, api.ShowBlockEntry)
		table := formatTable(list.Items, "HOST OR URL\tSINCE\tLIST", func(b api.BlockedHost) string {
			return blockRow(b) + "\t" + cmp.Or(b.List, "-")
		})
		return env.printPage(c, list, table, page.Next)
	})
}

// printSingleBlocks prints the hosts, and then the URLs, that have a block of their own.
func printSingleBlocks(ctx context.Context, env commandEnv) error {
	hosts, err := paging.All(func(page paging.Request) (paging.Page[sqldb.BlockedHost], error) {
		return env.Blocks.List(ctx, env.principal, page)
	})
	if err != nil {
		return err
	}
	urls, err := paging.All(func(page paging.Request) (paging.Page[sqldb.BlockedURL], error) {
		return env.Blocks.ListURLs(ctx, env.principal, page)
	})
	if err != nil {
		return err
	}
	var entries []sqldb.BlockEntry
	for _, host := range hosts {
		entries = append(entries, sqldb.BlockEntry{Block: link.Block(host.Host), CreatedAt: host.CreatedAt})
	}
	for _, url := range urls {
		entries = append(entries, sqldb.BlockEntry{Block: url.Block, URLID: url.ID, CreatedAt: url.CreatedAt})
	}
	return printList(env.printer, entries, api.ShowBlockEntry, "HOST OR URL\tSINCE", blockRow)
}

func blockRow(blocked api.BlockedHost) string {
	return cmp.Or(blocked.URL, blocked.Host) + "\t" + blocked.CreatedAt.Format(time.DateOnly)
}

type blockRemove struct {
	Host string `arg:"" name:"host-or-url" help:"A host or a URL from: atajo block list"`
}

func (cmd *blockRemove) Run(ctx context.Context, c console, parent *blockCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		if blocks.NamesURL(cmd.Host) || isBlockedOnlyAsURL(ctx, env, cmd.Host) {
			return unblockURL(ctx, env, cmd.Host)
		}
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

// isBlockedOnlyAsURL reports whether a host has no block of its own, but its root URL has one, as the API allows.
func isBlockedOnlyAsURL(ctx context.Context, env commandEnv, host string) bool {
	coverage, err := env.Blocks.Coverage(env.principal, host)
	if err != nil || coverage.Listed {
		return false
	}
	_, err = env.Blocks.FindURL(ctx, env.principal, host)
	return err == nil
}

// unblockURL lifts the block of a URL, and prints what that has changed.
func unblockURL(ctx context.Context, env commandEnv, url string) error {
	blocked, err := env.Blocks.FindURL(ctx, env.principal, url)
	if err != nil {
		return err
	}
	if _, err := env.Blocks.RemoveURL(ctx, env.principal, blocked.ID); err != nil {
		return err
	}
	message, err := env.Blocks.DescribeURLRemoval(ctx, env.principal, blocked)
	if err != nil {
		return err
	}
	return env.printResult(jsonObject{"deleted": url}, "%s", message)
}
