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
	"atajo/internal/auth"
	"atajo/internal/link"
	"atajo/internal/transfer"
)

type importCommand struct {
	directFlags
	File        string  `arg:"" help:"CSV, .xlsx, JSON, JSON Lines or a list of URLs; - for standard input."`
	DryRun      bool    `help:"Report what would happen, and change nothing."`
	KeepDomains bool    `help:"Put links on the domains that the file names, and add those."`
	Owner       string  `placeholder:"USER" help:"Who gets the links; admin unless set, or the users that Atajo's own export names."`
	BaseURL     baseURL `placeholder:"URL" help:"The default domain, if no server has run with it yet."`

	DateOrder string `group:"Where the file leaves it open" placeholder:"ORDER" help:"day-first or month-first, for dates such as 03/04/2024."`
	TimeZone  string `group:"Where the file leaves it open" placeholder:"ZONE" help:"The zone of times that have none, such as Europe/Madrid; UTC unless set."`
	Encoding  string `group:"Where the file leaves it open" placeholder:"NAME" help:"For a file that is not in UTF-8, UTF-16 or Windows-1252."`
	Separator string `group:"Where the file leaves it open" placeholder:"NAME" help:"comma, semicolon, tab, pipe or none."`
}

func (importCommand) Help() string {
	return "Reads the exports of Bitly, Shlink, YOURLS, Kutt, Dub, Rebrandly, Short.io, Chhoto and Atajo, and plain spreadsheets. " +
		"It never changes a link, so it is safe to run again.\n\nExamples:\n\n  atajo import links.csv --dry-run\n  atajo import links.xlsx --date-order day-first"
}

func (cmd *importCommand) Run(ctx context.Context, c console, command *kong.Context) error {
	file, size, err := openSeekable(cmd.File)
	if err != nil {
		return err
	}
	defer file.Close()

	status := newStatusLine(c.log)
	options := transfer.Options{
		DryRun: cmd.DryRun, KeepDomains: cmd.KeepDomains, Owner: cmd.Owner,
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
	err = importing.With(ctx, func(d *app.Direct) (err error) {
		report, err = transfer.Import(ctx, d.Manager, auth.Operator(auth.User{}), file, size, options)
		return err
	})
	status.clear()
	switch {
	case err != nil && report.Created > 0 && !cmd.DryRun:
		return fmt.Errorf("stopped after %d links, and a second run adds the rest: %w", report.Created, err)
	case err != nil:
		return err
	}
	if err := cmd.printer(c).report(report, "%s", summary(report)); err != nil || report.Failed == 0 {
		return err
	}
	return fmt.Errorf("%s failed; mend the file and import it again, which adds only what is missing", count(report.Failed, "row"))
}

// notePrinter prints errors and warnings as they arise. With --json it prints
// only those for which the report has no room.
func (cmd *importCommand) notePrinter(status *statusLine) func(transfer.Note, bool) {
	seen := map[bool]int{}
	return func(note transfer.Note, failed bool) {
		if seen[failed]++; cmd.JSON && seen[failed] <= transfer.MaxNotes {
			return
		}
		if !failed {
			note.Message = "warning: " + note.Message
		}
		status.println(fmt.Sprintf("line %d: %s", note.Line, note.Message))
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
	if len(r.IgnoredColumns) > 0 {
		text += fmt.Sprintf(" Ignored columns: %.500q.", strings.Join(r.IgnoredColumns, ", "))
	}
	return text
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
