package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/http/api"
	"atajo/internal/storage/sqldb"
)

type blockLoad struct {
	Name string `arg:"" help:"The name of the list."`
	File string `arg:"" help:"A hosts file, or one host or URL to a line; - for standard input."`
	// ATAJO_FORCE, which lets a backup replace a file, must not turn off the guard of a list.
	Force bool `env:"ATAJO_BLOCK_FORCE" help:"Replace the list even if the file looks cut off."`
}

func (cmd *blockLoad) Run(ctx context.Context, c console, parent *blockCommand) error {
	file, size, err := openImportFile(cmd.File, c.stdin)
	if err != nil {
		return err
	}
	defer file.Close()
	return parent.withServices(ctx, c, func(env commandEnv) error {
		list, err := env.Blocks.LoadList(ctx, env.principal, cmd.Name, io.NewSectionReader(file, 0, size), cmd.Force)
		if errs.KindOf(err) == errs.KindConflict {
			return fmt.Errorf("%w (--force)", err)
		}
		if err != nil {
			return err
		}
		for _, bad := range list.Errors {
			fmt.Fprintf(c.stderr, "Line %d: %s\n", bad.Line, bad.Message)
		}
		if omitted := list.ErrorCount - len(list.Errors); omitted > 0 {
			fmt.Fprintf(c.stderr, "And %d more.\n", omitted)
		}
		if env.asJSON { // It has no count of links, which may take seconds.
			return env.printResult(api.ShowBlocklist(list), "")
		}
		message, err := env.Blocks.DescribeLoad(ctx, env.principal, list)
		if err != nil {
			return err
		}
		ignored := env.Domains.DescribeIgnored(env.Blocks.ListCoverage(list).Includes)
		_, err = fmt.Fprintln(c.stdout, strings.Join(append([]string{message}, ignored...), "\n"))
		return err
	})
}

type blockLists struct{}

func (blockLists) Run(ctx context.Context, c console, parent *blockCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		lists, err := paging.All(func(page paging.Request) (paging.Page[sqldb.Blocklist], error) {
			return env.Blocks.Lists(ctx, env.principal, page)
		})
		if err != nil {
			return err
		}
		const header = "NAME\tENTRIES\tBAD LINES\tLOADED\tCHANGED"
		return printList(env.printer, lists, api.ShowBlocklist, header, blocklistRow)
	})
}

func blocklistRow(list api.Blocklist) string {
	return fmt.Sprintf("%s\t%d\t%d\t%s\t%s",
		list.Name, list.Entries, list.ErrorCount, formatLocalTime(list.LoadedAt), formatLocalTime(list.ChangedAt))
}

type blockUnload struct {
	Name string `arg:"" help:"A name from: atajo block lists"`
}

func (cmd *blockUnload) Run(ctx context.Context, c console, parent *blockCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		list, err := env.Blocks.GetList(ctx, env.principal, cmd.Name)
		if err != nil {
			return err
		}
		before := env.Blocks.ListCoverage(list)
		if err := env.Blocks.RemoveList(ctx, env.principal, list.Name); err != nil {
			return err
		}
		message, err := env.Blocks.DescribeListRemoval(ctx, env.principal, before)
		if err != nil {
			return err
		}
		return env.printResult(jsonObject{"deleted": list.Name}, "%s", message)
	})
}
