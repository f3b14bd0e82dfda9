package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/alecthomas/kong"

	"atajo/internal/app"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/transfer"
)

type importCommand struct {
	databaseFlags
	Files       []string `arg:"" name:"file" helpkey:"import <file>"`
	DryRun      bool     `help:"Report what would happen, and change nothing."`
	KeepDomains bool     `help:"Put links on the domains that the file names, and add those."`
	Owner       string   `placeholder:"NAME" helpkey:"import --owner"`
	AnyCase     *bool    `negatable:"" help:"Make the codes match in any case; as at the source unless set."`
	StripPrefix string   `placeholder:"PATH" help:"A sub-path to drop from the codes, such as /s."`
	AddHTTPS    bool     `name:"add-https" help:"Add https:// to targets without a scheme."`

	BaseURL optionalBaseURL `placeholder:"URL" help:"The default domain, if no server has run with it yet."`

	AllowSchemes link.Schemes `placeholder:"SCHEME,..." help:"The schemes to allow, in place of the server's list."`

	Format fileFormatFlags `embed:"" group:"Where the file leaves it open"`
}

// fileFormatFlags say how to read a file whose format cannot be detected with certainty.
type fileFormatFlags struct {
	Columns []string `name:"column" sep:"none" placeholder:"FIELD=NAME" helpkey:"import --column"`

	DateOrder string `placeholder:"ORDER" help:"day-first or month-first, for dates such as 03/04/2024."`
	TimeZone  string `placeholder:"ZONE" helpkey:"import --time-zone"`
	Encoding  string `placeholder:"NAME" help:"For a file that is not in UTF-8, such as windows-1252."`
	Separator string `placeholder:"NAME" help:"comma, semicolon, tab, pipe or none."`
}

func (importCommand) Help() string {
	return "Reads the exports of Bitly, Shlink, YOURLS, Kutt, Dub, Rebrandly, Short.io, Chhoto, golink and Atajo, " +
		"and plain spreadsheets. It never changes a link, so it is safe to run again.\n\n" +
		examples(
			"atajo import links.csv --dry-run",
			"atajo import links.xlsx --column code=Slug --date-order day-first",
			"atajo import page-*.json",
		)
}

func (cmd *importCommand) Run(ctx context.Context, c console, parsed *kong.Context) error {
	var files []transfer.File
	for _, path := range cmd.Files {
		content, size, err := openImportFile(path, c.stdin)
		if err != nil {
			return err
		}
		defer content.Close()
		files = append(files, transfer.File{Name: path, Content: content, Size: size})
	}

	status := newStatusLine(c.stderr)
	report, err := cmd.importFiles(ctx, files, cmd.options(status, parsed.Flags()))
	status.clear()
	if err != nil {
		if report.Created > 0 && !cmd.DryRun {
			return fmt.Errorf("stopped after %d links, and a second run adds the rest: %w", report.Created, err)
		}
		return err
	}
	if err := cmd.printer(c).printResult(report, "%s", formatImportReport(report)); err != nil {
		return err
	}
	return checkImportComplete(report)
}

// importFiles opens or creates the installation, and imports into it. With an error, the report says how far it got.
func (cmd *importCommand) importFiles(
	ctx context.Context, files []transfer.File, options transfer.Options,
) (transfer.Report, error) {
	target := app.ImportTarget{
		Storage: cmd.storage(),
		// Without either flag, a missing database more likely means that the user is in the wrong folder.
		MayCreate: cmd.DataDir != "" || cmd.Database != "",
		BaseURL:   link.BaseURL(cmd.BaseURL),
		DryRun:    cmd.DryRun,

		AllowSchemes: cmd.AllowSchemes,
	}
	var report transfer.Report
	err := target.With(ctx, func(installation *app.CommandServices) error {
		var err error
		report, err = installation.Transfer.Import(ctx, auth.Operator(auth.Account{}), files, options)
		return err
	})
	return report, err
}

func (cmd *importCommand) options(status *statusLine, flags []*kong.Flag) transfer.Options {
	return transfer.Options{
		DryRun:      cmd.DryRun,
		KeepDomains: cmd.KeepDomains,
		Owner:       cmd.Owner,
		AnyCase:     cmd.AnyCase,
		StripPrefix: cmd.StripPrefix,
		AddHTTPS:    cmd.AddHTTPS,
		Columns:     cmd.Format.Columns,
		DateOrder:   cmd.Format.DateOrder,
		TimeZone:    cmd.Format.TimeZone,
		Encoding:    cmd.Format.Encoding,
		Separator:   cmd.Format.Separator,
		Reword:      func(warning error) error { return withFlagName(warning, flags) },
		OnNote:      cmd.notePrinter(status),
		OnProgress: func(progress transfer.Progress) {
			status.update("%s: %.0f%%, %d rows", progress.Stage, 100*progress.Done, progress.Rows)
		},
	}
}

// notePrinter returns a function that prints each error and warning as it arises. With --json, the report holds the
// first transfer.MaxNotes of each kind, so only the later ones are printed.
func (cmd *importCommand) notePrinter(status *statusLine) func(note transfer.Note, isError bool) {
	var errorCount, warningCount int
	return func(note transfer.Note, isError bool) {
		count := &errorCount
		message := note.Message
		if !isError {
			count = &warningCount
			message = "warning: " + message
		}
		*count++
		if cmd.JSON && *count <= transfer.MaxNotes {
			return
		}

		line := fmt.Sprintf("line %d: %s", note.Line, message)
		if note.File != "" {
			line = note.File + ", " + line
		}
		status.println(line)
	}
}

// checkImportComplete returns an error with advice if any link was left out, so that the command fails.
func checkImportComplete(report transfer.Report) error {
	const retryAdvice = "import it again, which adds only what is missing"
	failedRows := pluralize(report.Failed, "row")
	switch {
	case report.WithoutScheme > 0:
		return fmt.Errorf("%s failed, %d for a target without a scheme; use --add-https or mend the file, and %s",
			failedRows, report.WithoutScheme, retryAdvice)
	case report.Failed > 0:
		return fmt.Errorf("%s failed; mend the file and %s", failedRows, retryAdvice)
	case report.Incomplete:
		return errors.New("some pages of links are missing; import all the pages in one run")
	}
	return nil
}

func formatImportReport(report transfer.Report) string {
	var b strings.Builder
	if report.DryRun {
		b.WriteString("Dry run, so nothing has changed: ")
	}
	fmt.Fprintf(&b, "%d created, %d unchanged, %d failed.", report.Created, report.Unchanged, report.Failed)
	if report.DeletedCodes > 0 {
		fmt.Fprintf(&b, " Reserved %s.", pluralize(report.DeletedCodes, "deleted code"))
	}
	writeNames(&b, "Added users", report.AddedUsers)
	writeNames(&b, "Added teams", report.AddedTeams)
	writeNames(&b, "Added domains", report.AddedDomains)
	if report.AddedBlocks > 0 {
		fmt.Fprintf(&b, " Added %s.", pluralize(report.AddedBlocks, "block"))
	}
	writeNames(&b, "Added blocklists", report.AddedBlocklists)
	writeNames(&b, "Ignored columns", report.IgnoredColumns)
	if report.DryRun && len(report.Columns) > 0 {
		table := formatTable(report.Columns, "COLUMN\tFIELD\tEXAMPLE", importColumnRow)
		fmt.Fprintf(&b, "\n\nRead as %s:\n%s", report.Source, table)
	}
	return b.String()
}

func importColumnRow(column transfer.Column) string {
	return fmt.Sprintf("%q\t%s\t%q", column.Label(), column.Field, column.Example)
}

// writeNames appends a sentence that lists names, unless there are none. They come from the imported file, so the list
// is quoted and its length is limited.
func writeNames(b *strings.Builder, label string, names []string) {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("%q", name)
	}
	if len(quoted) > 0 {
		fmt.Fprintf(b, " %s: %.500s.", label, strings.Join(quoted, ", "))
	}
}

// pluralize returns a count with its noun, such as "1 row" or "2 rows".
func pluralize(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
