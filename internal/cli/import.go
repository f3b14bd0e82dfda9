package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"atajo/internal/app"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/transfer"
)

type importCommand struct {
	directFlags
	Files       []string `arg:"" name:"file" help:"CSV, .xlsx, JSON, a YOURLS dump, _redirects or a list of URLs; - for standard input."`
	DryRun      bool     `help:"Report what would happen, and change nothing."`
	KeepDomains bool     `help:"Put links on the domains that the file names, and add those."`
	Owner       string   `placeholder:"USER" help:"Who gets the links; admin unless set, or the users that Atajo's own export names."`
	AnyCase     *bool    `negatable:"" help:"Make the codes match in any case; as at the source unless set."`
	StripPrefix string   `placeholder:"PATH" help:"A sub-path to drop from the codes, such as /s."`
	AddHTTPS    bool     `name:"add-https" help:"Add https:// to targets without a scheme."`
	BaseURL     baseURL  `placeholder:"URL" help:"The default domain, if no server has run with it yet."`

	Column    []string `group:"Where the file leaves it open" sep:"none" placeholder:"FIELD=NAME" help:"What a column holds, by its name or number, as in code=Slug. May be repeated."`
	DateOrder string   `group:"Where the file leaves it open" placeholder:"ORDER" help:"day-first or month-first, for dates such as 03/04/2024."`
	TimeZone  string   `group:"Where the file leaves it open" placeholder:"ZONE" help:"The zone of times that have none, such as Europe/Madrid; UTC unless set."`
	Encoding  string   `group:"Where the file leaves it open" placeholder:"NAME" help:"For a file that is not in UTF-8, such as windows-1252."`
	Separator string   `group:"Where the file leaves it open" placeholder:"NAME" help:"comma, semicolon, tab, pipe or none."`
}

func (importCommand) Help() string {
	return `Reads the exports of Bitly, Shlink, YOURLS, Kutt, Dub, Rebrandly, Short.io, Chhoto, golink and Atajo, ` +
		`and plain spreadsheets. It never changes a link, so it is safe to run again.

Examples:

  atajo import links.csv --dry-run
  atajo import links.xlsx --column code=Slug --date-order day-first
  atajo import page-*.json`
}

func (cmd *importCommand) Run(ctx context.Context, c console, command *kong.Context) error {
	var files []transfer.File
	for _, path := range cmd.Files {
		file, size, err := openSeekable(path)
		if err != nil {
			return err
		}
		defer file.Close()
		files = append(files, transfer.File{Name: path, Content: file, Size: size})
	}

	status := newStatusLine(c.log)
	options := transfer.Options{
		DryRun: cmd.DryRun, KeepDomains: cmd.KeepDomains, Owner: cmd.Owner,
		AnyCase: cmd.AnyCase, StripPrefix: cmd.StripPrefix, AddHTTPS: cmd.AddHTTPS, Columns: cmd.Column,
		DateOrder: cmd.DateOrder, TimeZone: cmd.TimeZone, Encoding: cmd.Encoding, Separator: cmd.Separator,
		Reword:     func(warning error) error { return nameFlag(warning, command.Flags()) },
		OnProgress: func(p transfer.Progress) { status.show("%s: %.0f%%, %d rows", p.Stage, 100*p.Done, p.Rows) },
		OnNote:     cmd.notePrinter(status),
	}
	var report transfer.Report
	importing := app.Importing{
		Storage:   cmd.storage(),
		MayCreate: cmd.Data != "" || cmd.Database != "",
		BaseURL:   link.BaseURL(cmd.BaseURL),
		DryRun:    cmd.DryRun,
	}
	err := importing.With(ctx, func(d *app.Direct) (err error) {
		report, err = d.Transfer.Import(ctx, auth.Operator(auth.User{}), files, options)
		return err
	})
	status.clear()
	switch {
	case err != nil && report.Created > 0 && !cmd.DryRun:
		return fmt.Errorf("stopped after %d links, and a second run adds the rest: %w", report.Created, err)
	case err != nil:
		return err
	}
	if err := cmd.printer(c).report(report, "%s", summary(report)); err != nil {
		return err
	}
	return shortfall(report)
}

// shortfall returns nil if every link has come in.
func shortfall(r transfer.Report) error {
	const again = "import it again, which adds only what is missing"
	switch {
	case r.WithoutScheme > 0:
		return fmt.Errorf("%s failed, %d for a target without a scheme; use --add-https or mend the file, and %s",
			count(r.Failed, "row"), r.WithoutScheme, again)
	case r.Failed > 0:
		return fmt.Errorf("%s failed; mend the file and %s", count(r.Failed, "row"), again)
	case r.Incomplete:
		return errors.New("some pages of links are missing; import all the pages in one run")
	}
	return nil
}

// notePrinter prints errors and warnings as they arise. With --json it prints
// only those for which the report has no room.
func (cmd *importCommand) notePrinter(status *statusLine) func(transfer.Note, bool) {
	seen := map[bool]int{}
	return func(note transfer.Note, failed bool) {
		seen[failed]++
		if cmd.JSON && seen[failed] <= transfer.MaxNotes {
			return
		}
		if !failed {
			note.Message = "warning: " + note.Message
		}
		text := fmt.Sprintf("line %d: %s", note.Line, note.Message)
		if note.File != "" {
			text = note.File + ", " + text
		}
		status.println(text)
	}
}

func summary(r transfer.Report) string {
	text := fmt.Sprintf("%d created, %d unchanged, %d failed.", r.Created, r.Unchanged, r.Failed)
	if r.DryRun {
		text = "Dry run, so nothing has changed: " + text
	}
	if r.DeletedCodes > 0 {
		text += fmt.Sprintf(" Reserved %s.", count(r.DeletedCodes, "deleted code"))
	}
	text += listed("Added users", r.AddedUsers) + listed("Added domains", r.AddedDomains)
	text += listed("Ignored columns", r.IgnoredColumns)
	if r.DryRun && len(r.Columns) > 0 {
		text += "\n\nRead as " + r.Source + ":\n" + columns(r.Columns, "COLUMN\tFIELD\tEXAMPLE", func(c transfer.Column) string {
			return fmt.Sprintf("%q\t%s\t%q", c.Label(), c.Field, c.Example)
		})
	}
	return text
}

// listed returns a sentence with the names, or "" if there are none.
func listed(what string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf(" %s: %.500q.", what, strings.Join(names, ", "))
}

func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

// seekable is a file that can be read twice.
type seekable interface {
	io.ReaderAt
	io.Closer
}

// openSeekable copies standard input or a pipe to a temporary file.
func openSeekable(path string) (seekable, int64, error) {
	source := os.Stdin
	if path != "-" {
		var err error
		if source, err = os.Open(path); err != nil {
			return nil, 0, fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
		}
	}
	info, err := source.Stat()
	if err == nil && info.Mode().IsRegular() {
		return source, info.Size(), nil
	}
	defer source.Close()
	if err == nil && info.IsDir() {
		return nil, 0, fmt.Errorf("%s is a folder; name a file in it", path)
	}

	spooled, err := os.CreateTemp("", "atajo-import-")
	if err != nil {
		return nil, 0, err
	}
	_ = os.Remove(spooled.Name()) // at once where the system allows it, so that not even kill -9 leaves it behind
	size, err := io.Copy(spooled, source)
	if err != nil {
		return nil, 0, errors.Join(err, temporary{spooled}.Close())
	}
	return temporary{spooled}, size, nil
}

type temporary struct{ *os.File }

func (t temporary) Close() error {
	defer os.Remove(t.Name())
	return t.File.Close()
}
