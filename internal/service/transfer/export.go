package transfer

import (
	"bufio"
	"context"
	"encoding/json"
	"io"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/manage"
)

// Format is a form of export.
type Format string

// The formats. Both import again, but only JSON Lines holds everything.
const (
	JSONLines Format = "jsonl"
	CSV       Format = "csv"
)

// ContentType returns the format's media type.
func (f Format) ContentType() string {
	if f == CSV {
		return "text/csv; charset=utf-8"
	}
	return "application/jsonl"
}

// Disposition returns the Content-Disposition of a download.
func (f Format) Disposition() string { return `attachment; filename="atajo-links.` + string(f) + `"` }

// CheckExport returns the refusal that Export would, for a door that must answer
// before it begins to stream.
func CheckExport(c auth.Principal, format Format) error {
	if format != JSONLines && format != CSV {
		return errs.Invalid("format", "%.40q is not a format; use jsonl or csv", format)
	}
	return manage.Require(c, auth.ScopeRead)
}

// Export streams the links that the caller may see. If it fails midway, it ends
// the file with a line that says so, which an import reports as an error.
func Export(ctx context.Context, m *manage.Manager, c auth.Principal, w io.Writer, format Format) error {
	if err := CheckExport(c, format); err != nil {
		return err
	}
	buffer := bufio.NewWriterSize(w, 64<<10)
	write, complete := jsonLines(buffer), c.Admin()
	if format == CSV {
		write, complete = csvRows(buffer), false
	}
	if err := writeLines(ctx, m, c, complete, write); err != nil {
		_ = write(ownLine{Type: typeFailure}) // w may be what failed
		_ = buffer.Flush()
		return err
	}
	return buffer.Flush()
}

// writeLines writes the live links, and if complete is set all else that decides
// how a visit is answered.
func writeLines(ctx context.Context, m *manage.Manager, c auth.Principal, complete bool, write func(ownLine) error) error {
	var before, after []ownLine
	if complete {
		s, err := m.Surroundings(ctx, c)
		if err != nil {
			return err
		}
		for _, d := range s.Domains {
			if d != (link.Domain{}) {
				before = append(before, ownLine{Type: typeDomain, Domain: d.Name, RootURL: d.RootURL, NotFoundURL: d.NotFoundURL})
			}
		}
		for _, user := range s.Suspended {
			before = append(before, ownLine{Type: typeSuspension, Owner: user})
		}
		for _, host := range s.Blocked { // last, since no link to a blocked host can be added
			after = append(after, ownLine{Type: typeBlock, Host: host})
		}
	}

	writeAll := func(lines []ownLine) error {
		for _, line := range lines {
			if err := write(line); err != nil {
				return err
			}
		}
		return nil
	}
	if err := writeAll(before); err != nil {
		return err
	}
	if err := m.EachLink(ctx, c, func(l *link.Link) error {
		if l.Deleted && !complete {
			return nil
		}
		line := lineOf(m, l)
		if status := m.Status(l); !complete && (status == link.StatusBlocked || status == link.StatusSuspended) {
			line.Status, line.Locked = status, true
		}
		return write(line)
	}); err != nil {
		return err
	}
	return writeAll(after)
}

func jsonLines(w io.Writer) func(ownLine) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return func(line ownLine) error {
		line.Version = formatVersion
		return encoder.Encode(line)
	}
}
