package transfer

import (
	"context"
	"errors"

	"atajo/internal/core/errs"
	"atajo/internal/lib/sheet"
	"atajo/internal/service/importer"
)

// inputFile is an open file of an import.
type inputFile struct {
	*sheet.File
	location location
	tables   map[string]*tableLayout // by sheet.Table.Sheet, which is empty unless there are several worksheets
}

// openFiles detects the format of each file. The caller must call closeFiles, even after an error.
func (r *importRun) openFiles(files []File) error {
	options := sheet.Options{
		Encoding:  r.options.Encoding,
		Separator: r.options.Separator,
		KindOf:    newNameClassifier(),
	}
	for _, file := range files {
		var loc location
		if len(files) > 1 {
			loc.file = file.Name
		}
		opened, err := sheet.Open(file.Content, file.Size, options)
		if err != nil {
			return loc.annotate(err)
		}
		r.files = append(r.files, &inputFile{File: opened, location: loc, tables: map[string]*tableLayout{}})
	}
	return nil
}

func (r *importRun) closeFiles() {
	for _, file := range r.files {
		_ = file.Close() // Close only removes temporary files.
	}
}

// eachRow makes one pass over all files, and calls visit for each row that is not in a skipped table. Once in every
// batch of rows, it reports progress and checks whether ctx is done.
func (r *importRun) eachRow(ctx context.Context, stage Stage, visit func(*tableLayout, sheet.Row) error) error {
	rows := 0
	for i, file := range r.files {
		err := file.EachRow(func(row sheet.Row) error {
			rows++
			if rows%importer.BatchSize == 0 {
				if ctx.Err() != nil {
					stopped := errs.Unavailable("the import was stopped; run it again to add the rest")
					return errors.Join(stopped, ctx.Err())
				}
				done := (float64(i) + file.Progress()) / float64(len(r.files))
				r.reportProgress(Progress{Stage: stage, Rows: rows, Done: done})
			}
			t := r.layoutOf(file, row.Table)
			if t.skipped {
				return nil
			}
			return visit(t, row)
		})
		if err != nil {
			return file.location.annotate(err)
		}
	}
	return nil
}

func (r *importRun) reportProgress(p Progress) {
	if r.options.OnProgress != nil {
		r.options.OnProgress(p)
	}
}

// layoutOf returns the layout of a table. It adds an empty one for a table that it has not seen before.
func (r *importRun) layoutOf(file *inputFile, table *sheet.Table) *tableLayout {
	if t, ok := file.tables[table.Sheet]; ok {
		return t
	}
	t := &tableLayout{
		location:  location{file: file.location.file, sheet: table.Sheet},
		format:    file.Format,
		since1904: table.Since1904,
	}
	file.tables[table.Sheet] = t
	r.tables = append(r.tables, t)
	return t
}
