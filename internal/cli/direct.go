package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/mattn/go-isatty"

	"atajo/internal/app"
	"atajo/internal/core/auth"
	"atajo/internal/core/paging"
)

type jsonFlag struct {
	JSON bool `name:"json" help:"Print JSON, as the API does."`
}

func (f jsonFlag) printer(c console) printer { return printer{out: c.out, json: f.JSON} }

// printer is the place for a command's result.
type printer struct {
	out  io.Writer
	json bool
}

// directFlags belong to the commands that work straight on the database.
type directFlags struct {
	storageFlags
	jsonFlag
}

// session is an open installation.
type session struct {
	*app.Direct
	printer
	caller auth.Principal
}

// with opens the installation for the length of do.
func (f *directFlags) with(ctx context.Context, c console, do func(session) error) error {
	direct, err := app.Open(ctx, f.storage())
	if err != nil {
		return err
	}
	err = do(session{Direct: direct, caller: auth.Operator(auth.User{}), printer: f.printer(c)})
	return errors.Join(err, direct.Store.Close())
}

// report prints a result: the value for scripts, or else a line for people.
func (p printer) report(value any, format string, args ...any) error {
	if !p.json {
		_, err := fmt.Fprintf(p.out, format+"\n", args...)
		return err
	}
	encoder := json.NewEncoder(p.out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// table prints a whole list.
func table[T any](s session, items []T, header string, row func(T) string) error {
	return s.report(map[string]any{"items": append([]T{}, items...)}, "%s", columns(items, header, row))
}

// columns aligns a header and rows that have tabs between their cells.
func columns[T any](items []T, header string, row func(T) string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, header)
	for _, item := range items {
		fmt.Fprintln(w, row(item))
	}
	_ = w.Flush() // a Builder never fails
	return strings.TrimSuffix(b.String(), "\n")
}

// cut shortens ASCII text, such as a target, to a width.
func cut(text string, width int) string {
	if len(text) <= width {
		return text
	}
	return text[:width-1] + "…"
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}

// all returns every page of a list, in the form in which the API shows it.
func all[S, T any](show func(S) T, fetch func(paging.Request) (paging.Page[S], error)) ([]T, error) {
	items, err := paging.All(fetch)
	var shown []T
	for _, item := range items {
		shown = append(shown, show(item))
	}
	return shown, err
}
