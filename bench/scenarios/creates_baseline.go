//go:build linux

package scenarios

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"path/filepath"
	"time"

	"modernc.org/sqlite"

	"atajo/bench/dataset"
	"atajo/bench/harness"
)

// commitBaseline is the baseline for creates. It commits one row at a time to the smallest table that can hold links,
// with the same SQLite driver, disk and durability as Atajo.
type commitBaseline struct {
	db     *sql.DB
	insert *sql.Stmt
	links  []dataset.Link // supply the URLs of the rows, in rotation
}

func (r *Runner) openCommitBaseline(ctx context.Context, links []dataset.Link) (*commitBaseline, error) {
	dir, err := r.TempDir("sqlite")
	if err != nil {
		return nil, err
	}
	dsn := url.URL{
		Scheme:   "file",
		Path:     filepath.Join(dir, "bare.db"),
		RawQuery: "_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)",
	}
	// Atajo syncs with fdatasync rather than fsync, so the baseline must too.
	_, _ = sqlite.Fdatasync(true)
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)

	b := &commitBaseline{db: db, links: links}
	if err := b.createTable(ctx); err != nil {
		b.close()
		return nil, fmt.Errorf("set up the bare table: %w", err)
	}
	return b, nil
}

// createTable creates the table, and prepares the statement that inserts into it.
func (b *commitBaseline) createTable(ctx context.Context) error {
	const schema = `CREATE TABLE links (id INTEGER PRIMARY KEY, code TEXT NOT NULL UNIQUE, url TEXT NOT NULL)`
	if _, err := b.db.ExecContext(ctx, schema); err != nil {
		return err
	}
	var err error
	b.insert, err = b.db.PrepareContext(ctx, `INSERT INTO links (code, url) VALUES (?, ?)`)
	return err
}

func (b *commitBaseline) close() {
	b.db.Close()
}

// run commits one row after another on a core for the length of a turn. Each commit counts as a response in the sample.
func (b *commitBaseline) run(ctx context.Context, core int, length time.Duration) (harness.Sample, error) {
	// Codes are random, as Atajo's are, and long enough never to repeat in practice.
	const codeLength = 12

	var sample harness.Sample
	err := harness.WithGoroutinePinned([]int{core}, func() error {
		start := time.Now()
		for sample.Elapsed < length && ctx.Err() == nil {
			link := b.links[sample.Responses%int64(len(b.links))]
			// Exec is called without a context, because watching one would slow the baseline down.
			if _, err := b.insert.Exec(rand.Text()[:codeLength], link.URL); err != nil {
				return fmt.Errorf("bare commit: %w", err)
			}
			sample.Responses++
			sample.Elapsed = time.Since(start)
		}
		return ctx.Err()
	})
	return sample, err
}
