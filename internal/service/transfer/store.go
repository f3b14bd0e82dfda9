package transfer

import (
	"context"
	"errors"

	"atajo/internal/lib/sheet"
	"atajo/internal/service/importer"
)

// rowBatch holds the rows that have been read, but not yet stored or reported. It has records or settings, but
// never both, because their order matters: a block must not reject the links that come before it in the file.
type rowBatch struct {
	rows    []parsedRow
	records int // A row without records counts as one, so that failed rows also fill the batch.
	bytes   int // the size of the rows' cells

	hasLinks, hasSettings bool
}

func (b *rowBatch) add(row parsedRow, cells []string) {
	b.rows = append(b.rows, row)
	b.records += max(1, len(row.records))
	b.hasLinks = b.hasLinks || len(row.records) > 0
	b.hasSettings = b.hasSettings || row.setting != nil
	for _, cell := range cells {
		b.bytes += len(cell)
	}
	if list, ok := row.setting.(importer.Blocklist); ok {
		b.bytes += len(list.Text)
	}
}

// accepts reports whether a row may join the batch.
func (b *rowBatch) accepts(row parsedRow) bool {
	if row.setting != nil {
		return !b.hasLinks
	}
	return len(row.records) == 0 || !b.hasSettings
}

func (b *rowBatch) isFull() bool {
	return b.records >= importer.BatchSize || b.bytes >= sheet.MaxRowBytes
}

func (b *rowBatch) reset() {
	clear(b.rows) // lets go of the text of a blocklist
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
	r.rejectUnfinishedList()
	return r.flush(ctx)
}

// storeRow reads a row and adds it to the batch, which it flushes when it is full.
func (r *importRun) storeRow(ctx context.Context, t *tableLayout, row sheet.Row) error {
	// How a foreign row is read depends on the domains, so those of an earlier file must be stored by now.
	if r.batch.hasSettings && !t.isNative() {
		if err := r.flush(ctx); err != nil {
			return err
		}
	}
	parsed := r.readRow(t, row)
	r.mergeWildcard(&parsed)
	r.collapseChain(&parsed)
	r.joinListPart(&parsed)
	if !r.batch.accepts(parsed) {
		if err := r.flush(ctx); err != nil {
			return err
		}
	}
	r.batch.add(parsed, row.Cells)
	if !r.batch.isFull() {
		return nil
	}
	return r.flush(ctx)
}

// storeSettings stores the settings of the batch, and leaves each outcome in its row for the report.
func (r *importRun) storeSettings(ctx context.Context) error {
	var (
		rows     []*parsedRow
		settings []importer.Setting
	)
	for i, row := range r.batch.rows {
		if row.setting != nil {
			rows = append(rows, &r.batch.rows[i])
			settings = append(settings, row.setting)
		}
	}
	outcomes, err := r.importer.AddSettings(ctx, settings)
	if err != nil {
		return err
	}
	for i, outcome := range outcomes {
		rows[i].err = outcome.Err
		if outcome.Warning != "" {
			rows[i].warning = errors.New(outcome.Warning)
		}
	}
	return nil
}

// flush stores the settings or the records of the batch, reports its rows in order, and empties it.
func (r *importRun) flush(ctx context.Context) error {
	if err := r.storeSettings(ctx); err != nil {
		return err
	}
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
