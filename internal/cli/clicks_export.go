package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"

	"atajo/internal/service/clicks"
)

type clicksExport struct {
	clickSelectionFlags
	Output string `short:"o" placeholder:"FILE" help:"Write to this file, and not to standard output."`
	Format string `enum:",jsonl,csv,parquet" default:"" placeholder:"FORMAT" helpkey:"clicks --format"`
}

func (cmd *clicksExport) Run(ctx context.Context, c console, parent *clicksCommand) error {
	if err := cmd.checkUsage(); err != nil {
		return err
	}
	format := cmd.fileFormat()
	switch {
	case format.Validate() != nil:
		return newUsageError("--output: must end in .jsonl, .csv or .parquet, unless --format says which it is")
	case cmd.Output == "" && parent.JSON && format != clicks.JSONLines:
		return newUsageError("--json: this format is no JSON; write it to a file with --output")
	case cmd.Output == "" && format == clicks.Parquet && isTerminal(c.stdout):
		return newUsageError("--format: Parquet is not text; write it to a file with --output")
	}
	return parent.withServices(ctx, c, func(env commandEnv) error {
		export, err := cmd.prepare(ctx, env, format)
		if err != nil {
			return err
		}
		defer export.Close()
		warnIfNotAudited(c, export.Download)
		notes, err := export.Notes(ctx)
		if err != nil {
			return err
		}
		printClickNotes(c, notes)
		if cmd.Output != "" {
			return cmd.writeFile(ctx, env.printer, export)
		}
		_, err = export.Stream(ctx, c.stdout)
		return err
	})
}

// fileFormat returns the format that --format or the extension of --output asks for, or else JSON Lines.
func (cmd *clicksExport) fileFormat() clicks.Format {
	switch {
	case cmd.Format != "":
		return clicks.Format(cmd.Format)
	case cmd.Output != "":
		return clicks.Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(cmd.Output), ".")))
	default:
		return clicks.JSONLines
	}
}

func (cmd *clicksExport) prepare(ctx context.Context, env commandEnv, format clicks.Format) (*clicks.Export, error) {
	query, l, err := cmd.resolve(ctx, env)
	if err != nil {
		return nil, err
	}
	if l == nil {
		return env.Clicks.Export(ctx, env.principal, cmd.Owner, query, format)
	}
	return env.Clicks.ExportOfLink(ctx, env.principal, l, query, format)
}

func (cmd *clicksExport) writeFile(ctx context.Context, p printer, export *clicks.Export) error {
	file, err := os.Create(cmd.Output)
	if err != nil {
		return err
	}
	count, err := export.Stream(ctx, file)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return p.printResult(jsonObject{"clicks": count, "file": cmd.Output},
		"Wrote %s to %s.", english.Plural(int(count), "click", ""), cmd.Output)
}
