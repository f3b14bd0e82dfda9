// Package transfer moves links into and out of an installation. One reader takes
// the exports of other shorteners, plain spreadsheets and Atajo's own files, and
// finds each column by its name. The rules for what may come in are manage's.
package transfer

import (
	"context"
	"errors"
	"io"
	"time"

	"atajo/internal/auth"
	"atajo/internal/link"
	"atajo/internal/manage"
	"atajo/internal/sheet"
)

// Bounds on a file that a server holds in memory for Import.
const (
	MaxUploadBytes = 64 << 20
	UploadPatience = 30 * time.Minute // to import it
)

// Import adds the links of a file, for an admin. It reads the file twice: first
// to settle its dates and to find what would stop it, before anything is written.
//
// A row that is refused is in the report, and stops nothing. After an error the
// report tells what was done, and a second run adds only what is missing.
func Import(ctx context.Context, m *manage.Manager, c auth.Caller, file io.ReaderAt, size int64, o Options) (Report, error) {
	r := &run{options: o, Report: Report{DryRun: o.DryRun, Errors: []Note{}, Warnings: []Note{}}}
	importer, err := m.BeginImport(ctx, c, manage.ImportOptions{Owner: o.Owner, DryRun: o.DryRun})
	if err != nil {
		return r.Report, err
	}
	defer importer.Close() // a temporary file that stays is no reason to lose the report
	r.importer = importer
	err = r.do(ctx, file, size)
	return r.Report, err
}

// run is one import.
type run struct {
	Report
	options  Options
	importer *manage.Importer
	reader   *reader

	queue []entry // read, but not yet stored
	links int     // in the queue
	bytes int
}

func (r *run) do(ctx context.Context, source io.ReaderAt, size int64) (err error) {
	if r.reader, err = newReader(r.options); err != nil {
		return err
	}
	file, err := sheet.Open(source, size, sheet.Options{Encoding: r.options.Encoding, Separator: r.options.Separator, Score: scoreHeader})
	if err != nil {
		return err
	}
	if err := r.each(ctx, file, Checking, r.reader.survey); err != nil {
		return err
	}
	doubts, err := r.reader.conclude()
	if err != nil {
		return err
	}
	for _, doubt := range doubts {
		r.warn(doubt.place, doubt.err)
	}
	r.IgnoredColumns = r.reader.ignored

	if err := r.each(ctx, file, Adding, func(row sheet.Row) error { return r.add(ctx, row) }); err != nil {
		return err
	}
	return r.flush(ctx)
}

// each makes one pass over the file.
func (r *run) each(ctx context.Context, file *sheet.File, stage Stage, visit func(sheet.Row) error) error {
	rows := 0
	for row, err := range file.Rows() {
		if err == nil {
			err = visit(row)
		}
		if err != nil {
			return err
		}
		if rows++; rows%manage.ImportBatch != 0 {
			continue
		}
		if ctx.Err() != nil {
			return errors.Join(link.Unavailable("the import was stopped; run it again to add the rest"), ctx.Err())
		}
		if r.options.OnProgress != nil {
			r.options.OnProgress(Progress{Stage: stage, Rows: rows, Done: file.Done()})
		}
	}
	return nil
}

func (r *run) add(ctx context.Context, row sheet.Row) error {
	e := r.reader.read(row)
	if e.setting != nil { // the links before it must not meet it
		if err := r.flush(ctx); err != nil {
			return err
		}
		var warning string
		if warning, e.err = e.setting(ctx, r.importer); e.err != nil && !manage.IsRefusal(e.err) {
			return e.err
		} else if warning != "" {
			e.warning = errors.New(warning)
		}
	}

	r.queue, r.links = append(r.queue, e), r.links+max(1, len(e.records))
	for _, cell := range row.Cells {
		r.bytes += len(cell)
	}
	if r.links < manage.ImportBatch && r.bytes < sheet.MaxRowBytes {
		return nil
	}
	return r.flush(ctx)
}

// flush stores the queue, and reports on its rows in order.
func (r *run) flush(ctx context.Context) error {
	records := make([]*manage.Record, 0, r.links)
	for _, e := range r.queue {
		records = append(records, e.records...)
	}
	outcomes, err := r.importer.Add(ctx, records)
	if err != nil {
		return err
	}
	for _, e := range r.queue {
		r.account(e, outcomes[:len(e.records)])
		outcomes = outcomes[len(e.records):]
	}
	r.queue, r.links, r.bytes = r.queue[:0], 0, 0
	return nil
}
