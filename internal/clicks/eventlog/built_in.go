package eventlog

import (
	"context"

	"atajo/internal/core/click"
	"atajo/internal/storage/sqldb"
)

const (
	// builtInCeiling is how many clicks a plain scan counts in a few seconds.
	builtInCeiling = 20_000_000
	// exportPageClicks is the size of an export's pages. Each page reads a segment or two, so larger ones are faster.
	exportPageClicks = 32_000
)

// BuiltIn is the Backend that scans the log in the links' own database.
type BuiltIn struct {
	*sqldb.ClickLogStore
}

// NewBuiltIn returns a BuiltIn.
func NewBuiltIn(db *sqldb.DB) BuiltIn { return BuiltIn{ClickLogStore: db.ClickLog} }

// Export implements Backend. Between two pages it holds neither a connection nor a slot for scans.
func (b BuiltIn) Export(ctx context.Context, selection click.Selection, visit func(page []*click.Event) error) error {
	before := click.AfterAllEvents()
	for {
		page, err := b.List(ctx, selection, before, exportPageClicks)
		if err != nil || len(page) == 0 {
			return err
		}
		before = page[len(page)-1].ID
		if err := visit(page); err != nil || len(page) < exportPageClicks {
			return err
		}
	}
}

// Ceiling implements Backend.
func (BuiltIn) Ceiling() int64 { return builtInCeiling }
