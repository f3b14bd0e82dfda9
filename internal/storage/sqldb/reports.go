package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"sync/atomic"

	"atajo/internal/core/abuse"
	"atajo/internal/core/audit"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// selectReports is the start of a query whose rows scanReport reads. The reports table is r.
const selectReports = `
	SELECT r.id, r.address, r.reason, r.status, r.action, r.created_at, r.closed_at,
		r.link_id, r.link_version, r.domain_id, r.code, COALESCE(d.name, ''), COALESCE(u.name, ''),
		(SELECT count(*) FROM reports o WHERE o.status = 'open' AND o.link_id = r.link_id)
	FROM reports r LEFT JOIN domains d ON d.id = r.domain_id LEFT JOIN users u ON u.id = r.owner_id`

// ReportStore reads and writes the reports that visitors make about links. report_bounds.go keeps their number bounded.
type ReportStore struct {
	*engine
	bounds  reportBounds
	evicted atomic.Int64
}

func scanReport(row scanner) (*abuse.Report, error) {
	var (
		r                   abuse.Report
		createdAt, closedAt sql.NullInt64
	)
	err := row.Scan(&r.ID, &r.Address, &r.Reason, &r.Status, &r.Action, &createdAt, &closedAt,
		&r.LinkID, &r.LinkVersion, &r.Key.Domain, &r.Key.Code, &r.DomainName, &r.OwnerName, &r.OpenReports)
	r.CreatedAt = timeFromMillis(createdAt)
	r.ClosedAt = timeFromMillis(closedAt)
	return &r, err
}

// Add stores a report about a link, with the link's present version. If route is nil, the report is unmatched. That
// takes the same steps, so that the time which Add takes does not tell whether a link exists. A report that
// is the same as one that still waits is not stored again.
func (s *ReportStore) Add(ctx context.Context, address, reason string, route *link.Route) error {
	status := abuse.StatusOpen
	if route == nil {
		status = abuse.StatusUnmatched
		route = &link.Route{}
	}
	key := route.Key()
	var evicted int64
	err := s.change(ctx, func(tx transaction) error {
		evicted = 0
		if err := s.bounds.checkRoom(ctx, tx); err != nil {
			return err
		}
		version, err := scanValue[int64](tx.QueryRowContext(ctx,
			`SELECT COALESCE((SELECT version FROM links WHERE domain_id = $1 AND key = $2 AND id = $3), 1)`,
			route.Domain, key.Code, route.ID))
		if err != nil {
			return err
		}
		copies, err := scanValue[int](tx.QueryRowContext(ctx, `
			SELECT count(*) FROM reports
			WHERE status = $1 AND link_id = $2 AND owner_id = $3 AND link_version = $4
				AND address = $5 AND reason = $6`,
			string(status), route.ID, route.Owner, version, address, reason))
		if err != nil || copies > 0 {
			return err
		}
		id, err := scanValue[int64](tx.QueryRowContext(ctx, `
			INSERT INTO reports
				(address, reason, status, link_id, domain_id, code, owner_id, link_version, action, created_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, '', `+s.dialect.nowMillis+`)
			RETURNING id`,
			address, reason, string(status), route.ID, route.Domain, route.Code, route.Owner, version))
		if err != nil {
			return err
		}
		evicted, err = s.bounds.enforce(ctx, tx, id, route.ID)
		return err
	})
	if err == nil {
		s.evicted.Add(evicted)
	}
	return wrap("store report", err)
}

// change runs do in a transaction. Only one such transaction runs at a time on all nodes, so the bounds are exact.
func (s *ReportStore) change(ctx context.Context, do func(transaction) error) error {
	return s.retryWhileLocked(ctx, retryKey{operation: "change reports"}, func() error {
		return s.transact(ctx, s.writes, func(tx transaction) error {
			if err := awaitAdvisoryLock(ctx, tx, lockClassReports, 0); err != nil {
				return err
			}
			return do(tx)
		})
	})
}

// Get returns a report. If there is none, the error has errs.KindNotFound.
func (s *ReportStore) Get(ctx context.Context, id int64) (*abuse.Report, error) {
	return getReport(ctx, s.reads, id)
}

func getReport(ctx context.Context, q querier, id int64) (*abuse.Report, error) {
	r, err := scanReport(q.QueryRowContext(ctx, selectReports+` WHERE r.id = $1`, id))
	if errors.Is(err, sql.ErrNoRows) {
		return nil, errs.NotFound("there is no report with the ID %d", id)
	}
	return r, wrap("read report", err)
}

// ReportQuery asks for one page of reports.
type ReportQuery struct {
	Status   abuse.Status // empty for all
	From     int64        // the ID next to the page, or 0 for the end of the list at which the page starts
	Backward bool         // from older to newer ones
	Limit    int
}

// List returns reports, the newest first unless the query is backward.
func (s *ReportStore) List(ctx context.Context, q ReportQuery) ([]*abuse.Report, error) {
	order := direction(q.Backward)
	w := &where{}
	if q.Status != "" {
		w.add(`r.status = %s`, string(q.Status))
	}
	if q.From != 0 {
		w.add(`r.id `+order.after()+` %s`, q.From)
	}
	query := selectReports + ` WHERE ` + w.String() + ` ORDER BY r.id` + order.keyword() + ` LIMIT ` + w.bind(q.Limit)
	reports, err := collect(ctx, s.reads, scanReport, query, w.args...)
	return reports, wrap("list reports", err)
}

// CountOpen returns the number of open reports.
func (s *ReportStore) CountOpen(ctx context.Context) (int, error) {
	count, err := countOpenReports(ctx, s.reads)
	return count, wrap("count reports", err)
}

func countOpenReports(ctx context.Context, q querier) (int, error) {
	return scanValue[int](q.QueryRowContext(ctx, `SELECT count(*) FROM reports WHERE status = 'open'`))
}

// OpenOfLink returns the open reports of a link, the oldest first.
func (s *ReportStore) OpenOfLink(ctx context.Context, linkID int64) ([]*abuse.Report, error) {
	reports, err := openReportsOfLink(ctx, s.reads, linkID)
	return reports, wrap("list reports", err)
}

func openReportsOfLink(ctx context.Context, q querier, linkID int64) ([]*abuse.Report, error) {
	return collect(ctx, q, scanReport,
		selectReports+` WHERE r.status = 'open' AND r.link_id = $1 ORDER BY r.id`, linkID)
}

// ReportChange is what an admin has decided about a report.
type ReportChange struct {
	Status abuse.Status
	Action abuse.Action // the one that has been taken, if any
	// Others holds the IDs of other reports of the same link. Those that are still open get the change too.
	Others []int64
}

// Update applies a change to a report, and returns how many other reports it has changed.
func (s *ReportStore) Update(ctx context.Context, by audit.Actor, id int64, change ReportChange) (int, error) {
	var (
		others  []*abuse.Report
		evicted int64
	)
	err := s.change(ctx, func(tx transaction) error {
		r, err := getReport(ctx, tx, id)
		if err != nil {
			return err
		}
		others, err = openReportsOfLink(ctx, tx, r.LinkID)
		if err != nil {
			return err
		}
		others = slices.DeleteFunc(others, func(o *abuse.Report) bool { return !slices.Contains(change.Others, o.ID) })
		for _, report := range append(others, r) {
			if err := updateReport(ctx, tx, by, report, change); err != nil {
				return err
			}
		}
		evicted, err = s.bounds.enforce(ctx, tx, id, r.LinkID)
		return err
	})
	if err == nil {
		s.evicted.Add(evicted)
	}
	return len(others), wrap("update report", err)
}

func updateReport(ctx context.Context, tx transaction, by audit.Actor, r *abuse.Report, change ReportChange) error {
	if change.Action == "" {
		change.Action = r.Action
	}
	changes := audit.Diff(
		audit.Fields{"status": r.Status, "action": audit.OrNull(r.Action)},
		audit.Fields{"status": change.Status, "action": audit.OrNull(change.Action)})
	if len(changes) == 0 {
		return nil
	}
	closedAt := tx.dialect.nowMillis
	if change.Status == abuse.StatusOpen {
		closedAt = `NULL`
	}
	_, err := tx.ExecContext(ctx, `UPDATE reports SET status = $1, action = $2, closed_at = `+closedAt+` WHERE id = $3`,
		string(change.Status), string(change.Action), r.ID)
	if err != nil {
		return err
	}
	event := audit.Event{Actor: by, Action: audit.ReportUpdated, Subject: strconv.FormatInt(r.ID, 10), Changes: changes}
	return appendEvents(ctx, tx, event)
}
