package importer

import (
	"context"

	"atajo/internal/storage/sqldb"
)

// pendingRecord is a record whose link is ready to be stored.
type pendingRecord struct {
	row     *sqldb.LinkImport
	record  *Record
	outcome *Outcome
	// warnings say how the link differs from the file. They are reported only if it is created.
	warnings []string
}

// generatesCode reports whether the record has no code, and so is recognised by its row hash.
func (p pendingRecord) generatesCode() bool { return p.row.RowHash != 0 }

// Add stores a batch of records, and returns an outcome for each, in order. After an error, some of them may have
// been stored.
func (im *Import) Add(ctx context.Context, records []*Record) ([]Outcome, error) {
	outcomes := make([]Outcome, len(records))
	var pending []pendingRecord
	for i, record := range records {
		p := pendingRecord{record: record, outcome: &outcomes[i]}
		err := im.prepare(ctx, &p)
		if err != nil && !IsRecordError(err) {
			return nil, err
		}
		outcomes[i].Err = err
		if p.row != nil {
			pending = append(pending, p)
		}
	}
	if im.isRestricted {
		charged, err := im.chargeNewLinks(ctx, pending)
		if err != nil {
			return nil, err
		}
		pending = charged
	}
	for len(pending) > 0 {
		retry, err := im.insert(ctx, pending)
		if err != nil {
			return nil, err
		}
		pending = retry
	}
	return outcomes, nil
}

// insert gives the links IDs, stores them, and fills in their outcomes. It returns those that must be tried again,
// because their generated code was taken or another writer got in between.
func (im *Import) insert(ctx context.Context, pending []pendingRecord) (retry []pendingRecord, err error) {
	rows := make([]*sqldb.LinkImport, len(pending))
	for i, p := range pending {
		if err := im.assignID(ctx, p); err != nil {
			return nil, err
		}
		rows[i] = p.row
	}
	if err := im.to.DB.Links.Import(ctx, rows); err != nil {
		return nil, err
	}

	for _, p := range pending {
		row, err := p.row.Existing(ctx)
		if err != nil {
			return nil, err
		}
		if row.Raced || (p.generatesCode() && row.Conflict != nil) {
			*p.row = sqldb.LinkImport{Link: p.row.Link, By: p.row.By, RowHash: p.row.RowHash}
			retry = append(retry, p)
			continue
		}
		im.setOutcome(p, row)
	}
	im.to.Caches.LinksChanged(ctx) // a 404 for any of the codes may be cached
	return retry, nil
}

// assignID keeps the code of a record that has one, even if its kind is Generated, as in Atajo's own exports.
func (im *Import) assignID(ctx context.Context, p pendingRecord) (err error) {
	if p.generatesCode() {
		return im.to.Allocator.Assign(ctx, p.row.Link)
	}
	p.row.Link.ID, err = im.to.Allocator.NextID(ctx)
	return err
}
