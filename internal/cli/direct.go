package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"atajo/internal/app"
	"atajo/internal/auth"
	"atajo/internal/manage"
)

// directFlags belong to the commands that work straight on the database.
type directFlags struct {
	storageFlags
	JSON bool `name:"json" help:"Print JSON, as the API does."`
}

// session is an open installation, and the place for a command's result.
type session struct {
	*app.Direct
	caller auth.Caller
	out    io.Writer
	json   bool
}

// with opens the installation for the length of do.
func (f *directFlags) with(ctx context.Context, c console, do func(session) error) error {
	direct, err := app.Open(ctx, f.storage())
	if err != nil {
		return err
	}
	err = do(session{Direct: direct, caller: auth.Operator(auth.User{}), out: c.out, json: f.JSON})
	return errors.Join(err, direct.Store.Close())
}

// report prints a result: the value for scripts, or else a line for people.
func (s session) report(value any, format string, args ...any) error {
	if !s.json {
		_, err := fmt.Fprintf(s.out, format+"\n", args...)
		return err
	}
	encoder := json.NewEncoder(s.out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// table prints a list. The header and each row have tabs between their cells.
func table[T any](s session, items []T, header string, row func(T) string) error {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, header)
	for _, item := range items {
		fmt.Fprintln(w, row(item))
	}
	_ = w.Flush() // a Builder never fails
	return s.report(map[string]any{"items": append([]T{}, items...)}, "%s", strings.TrimSuffix(b.String(), "\n"))
}

// all returns every page of a list, in the form in which the API shows it.
func all[S, T any](show func(S) T, fetch func(manage.Paging) (manage.Page[S], error)) ([]T, error) {
	var items []T
	for paging := (manage.Paging{Limit: manage.MaxPageSize}); ; {
		page, err := fetch(paging)
		for _, item := range page.Items {
			items = append(items, show(item))
		}
		if paging.Cursor = page.Next; err != nil || page.Next == "" {
			return items, err
		}
	}
}
