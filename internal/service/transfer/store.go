package transfer

import (
	"context"
	"errors"

	"atajo/internal/lib/sheet"
	"atajo/internal/service/importer"
)

// rowBatch holds the rows that have been read, but not yet stored or reported.
type rowBatch struct {
	rows    []parsedRow
	records int // A row without records counts as one, so that failed rows also fill the batch.
	bytes   int // the size of the rows' cells
}

func (b *rowBatch) add(row parsedRow, cells []string) {
	b.rows = append(b.rows, row)
	b.records += max(1, len(row.records))
	for _, cell := range cells {
		b.bytes += len(cell)
	}
}

func (b *rowBatch) isFull() bool {
	return b.records >= importer.BatchSize || b.bytes >= sheet.MaxRowBytes
}

func (b *rowBatch) reset() {
	*b = rowBatch{rows: b.rows[:0]}
}

// storeRows makes the last pass over the files, which reads, stores and reports each row.
func (r *importRun) storeRows(ctx context.Context) error {
	err := r.eachRow(ctx, Adding, func(t *tableLayout, row sheet.Row) error {
		return r.storeRow(ctx, t, row)
	})
	if err != nil {
		return err
	}
	return r.flush(ctx)
}

// storeRow reads a row and adds it to the batch, which it flushes when it is full.
func (r *importRun) storeRow(ctx context.Context, t *tableLayout, row sheet.Row) error {
	parsed := r.readRow(t, row)
	r.mergeWildcard(&parsed)
	r.collapseChain(&parsed)
	if parsed.setting != nil {
		if err := r.storeSetting(ctx, &parsed); err != nil {
			return err
		}
	}
	r.batch.add(parsed, row.Cells)
	if !r.batch.isFull() {
		return nil
	}
	return r.flush(ctx)
}

// storeSetting stores the setting in a row, and leaves the outcome in the row for the report.
// It flushes the batch first, because a block must not reject the links that come before it in the file.
func (r *importRun) storeSetting(ctx context.Context, row *parsedRow) error {
	if err := r.flush(ctx); err != nil {
		return err
	}
	warning, err := r.importer.AddSetting(ctx, row.setting)
	if err != nil && !importer.IsRecordError(err) {
		return err
	}
	row.err = err
	if warning != "" {
		row.warning = errors.New(warning)
	}
	return nil
}

// flush stores the records of the batch, reports its rows in order, and empties it.
func (r *importRun) flush(ctx context.Context) error {
	records := make([]*importer.Record, 0, r.batch.records)
	for _, row := range r.batch.rows {
		records = append(records, row.records...)
	}
	outcomes, err := r.importer.Add(ctx, records)
	if err != nil {
		return err
	}
	for _, row := range r.batch.rows {
		r.reportRow(row, outcomes[:len(row.records)])
		outcomes = outcomes[len(row.records):]
	}
	r.batch.reset()
	return nil
}
