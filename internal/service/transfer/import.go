package transfer

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/lib/sheet"
	"atajo/internal/service/importer"
)

// Bounds on the files that a server holds in memory for Import.
const (
	MaxUploadBytes = 64 << 20
	UploadTimeout  = 30 * time.Minute // to import them
)

// File is a file to import.
type File struct {
	Name    string // for messages, if there are several files
	Content io.ReaderAt
	Size    int64
}

// Import adds the links of some files, for an admin. It reads all of them before it
// writes anything, so a refusal of the whole import changes nothing. The report then
// still describes the columns.
//
// A row that is refused is in the report, and stops nothing. After any other error
// the report tells what was done, and a second run adds only what is missing.
func (s *Service) Import(ctx context.Context, p auth.Principal, files []File, o Options) (Report, error) {
	r := &run{
		Report:        Report{DryRun: o.DryRun, Errors: []Note{}, Warnings: []Note{}, Columns: []Column{}},
		options:       o,
		defaultDomain: s.domains.BaseURL().Domain,
	}
	im, err := s.importer.Begin(ctx, p, importer.Options{Owner: o.Owner, DryRun: o.DryRun})
	if err != nil {
		return r.Report, err
	}
	defer im.Close() // a temporary file that stays is no reason to lose the report
	r.importer = im
	defer r.closeFiles()

	err = r.importFiles(ctx, files)
	r.AddedUsers, r.AddedDomains = im.Added()
	return r.Report, err
}

// run is one import.
type run struct {
	Report
	options       Options
	calendar      sheet.DateParser // as the options give it
	prefix        string           // Options.StripPrefix, as a code would begin with it
	defaultDomain string
	importer      *importer.Import

	inputs []*input
	tables []*table
	chains chains

	batch      []entry // read, but not yet stored
	batchLinks int
	batchBytes int
}

// input is an open file.
type input struct {
	*sheet.File
	place
	tables map[string]*table // by the name of the worksheet
}

func (r *run) importFiles(ctx context.Context, files []File) (err error) {
	r.calendar, err = r.options.calendar()
	if err != nil {
		return err
	}
	if r.options.StripPrefix != "" {
		r.prefix = strings.Trim(r.options.StripPrefix, "/") + "/"
	}
	if err := r.openFiles(files); err != nil {
		return err
	}
	if err := r.plan(ctx); err != nil {
		return err
	}
	err = r.eachRow(ctx, Adding, func(t *table, row sheet.Row) error { return r.add(ctx, t, row) })
	if err != nil {
		return err
	}
	return r.flush(ctx)
}

func (r *run) openFiles(files []File) error {
	options := sheet.Options{Encoding: r.options.Encoding, Separator: r.options.Separator, KindOf: newKindOf()}
	for _, file := range files {
		in := &input{tables: map[string]*table{}}
		if len(files) > 1 {
			in.file = file.Name
		}
		var err error
		in.File, err = sheet.Open(file.Content, file.Size, options)
		if err != nil {
			return in.explain(err)
		}
		r.inputs = append(r.inputs, in)
	}
	return nil
}

func (r *run) closeFiles() {
	for _, in := range r.inputs {
		_ = in.Close() // it only removes temporary files
	}
}

// eachRow makes one pass over the files.
func (r *run) eachRow(ctx context.Context, stage Stage, visit func(*table, sheet.Row) error) error {
	rows := 0
	for i, in := range r.inputs {
		err := in.EachRow(func(row sheet.Row) error {
			rows++
			if rows%importer.BatchSize == 0 {
				if ctx.Err() != nil {
					return errors.Join(errs.Unavailable("the import was stopped; run it again to add the rest"), ctx.Err())
				}
				r.showProgress(Progress{Stage: stage, Rows: rows, Done: (float64(i) + in.Progress()) / float64(len(r.inputs))})
			}
			t := r.tableOf(in, row.Table)
			if t.skipped {
				return nil
			}
			return visit(t, row)
		})
		if err != nil {
			return in.explain(err)
		}
	}
	return nil
}

func (r *run) showProgress(p Progress) {
	if r.options.OnProgress != nil {
		r.options.OnProgress(p)
	}
}

func (r *run) tableOf(in *input, found *sheet.Table) *table {
	t := in.tables[found.Sheet]
	if t == nil {
		t = &table{place: place{file: in.file, sheet: found.Sheet}, format: in.Format, since1904: found.Since1904}
		in.tables[found.Sheet], r.tables = t, append(r.tables, t)
	}
	return t
}

func (r *run) add(ctx context.Context, t *table, row sheet.Row) error {
	e := r.read(t, row)
	r.followChain(&e)
	if e.setting != nil {
		if err := r.applySetting(ctx, &e); err != nil {
			return err
		}
	}

	r.batch = append(r.batch, e)
	r.batchLinks += max(1, len(e.records))
	for _, cell := range row.Cells {
		r.batchBytes += len(cell)
	}
	if r.batchLinks < importer.BatchSize && r.batchBytes < sheet.MaxRowBytes {
		return nil
	}
	return r.flush(ctx)
}

// applySetting stores the batch first, since a block must not stop the links before it.
func (r *run) applySetting(ctx context.Context, e *entry) error {
	if err := r.flush(ctx); err != nil {
		return err
	}
	warning, err := e.setting(ctx, r.importer)
	if err != nil && !importer.IsRecordError(err) {
		return err
	}
	e.err = err
	if warning != "" {
		e.warning = errors.New(warning)
	}
	return nil
}

// flush stores the batch, and reports on its rows in order.
func (r *run) flush(ctx context.Context) error {
	records := make([]*importer.Record, 0, r.batchLinks)
	for _, e := range r.batch {
		records = append(records, e.records...)
	}
	outcomes, err := r.importer.Add(ctx, records)
	if err != nil {
		return err
	}
	for _, e := range r.batch {
		r.account(e, outcomes[:len(e.records)])
		outcomes = outcomes[len(e.records):]
	}
	r.batch, r.batchLinks, r.batchBytes = r.batch[:0], 0, 0
	return nil
}
