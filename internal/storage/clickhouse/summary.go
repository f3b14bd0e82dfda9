package clickhouse

import (
	"context"
	"fmt"
	"strings"

	"atajo/internal/core/click"
)

// Summarize counts the clicks of a scope. ClickHouse cuts each list to its bound, so the memory that this takes does
// not depend on how many distinct names there are.
func (t *Table) Summarize(ctx context.Context, scope Scope) (*click.Summary, error) {
	summary := new(click.Summary)
	link, isSingleLink := scope.SingleLink()
	if isSingleLink {
		summary.Targets = map[click.TargetID]int64{}
	}
	if scope.isEmpty() {
		return summary, nil
	}
	r, err := t.newReader(&scope)
	if err != nil {
		return nil, err
	}

	clicks, err := r.countQuarters(ctx, summary)
	if err != nil {
		return nil, err
	}
	if clicks == 0 {
		return summary, nil
	}
	steps := []func(context.Context, *click.Summary) error{r.rankNames, r.collectVisitors}
	if isSingleLink {
		summary.Links.Top = []click.Ranked[int64]{{Key: link, Clicks: clicks}}
	} else {
		steps = append(steps, r.rankLinks)
	}
	for _, step := range steps {
		if err := step(ctx, summary); err != nil {
			return nil, err
		}
	}
	return summary, nil
}

// CountByQuarter returns the quarter-hours in which a scope has clicks, in order of time.
func (t *Table) CountByQuarter(ctx context.Context, scope Scope) ([]click.Quarter, error) {
	if scope.isEmpty() {
		return nil, nil
	}
	r, err := t.newReader(&scope)
	if err != nil {
		return nil, err
	}
	var summary click.Summary
	_, err = r.countQuarters(ctx, &summary)
	return summary.Quarters, err
}

// countQuarters sets s.Quarters, fills s.Targets unless it is nil, and returns the number of clicks.
func (r *reader) countQuarters(ctx context.Context, s *click.Summary) (total int64, err error) {
	targetColumn := "toUInt32(0)"
	if s.Targets != nil {
		targetColumn = "target"
	}
	sql := fmt.Sprintf("SELECT intDiv(micros, %d) AS quarter, %s AS served, count(), countIf(bot != '')",
		click.QuarterSeconds*click.MicrosPerSecond, targetColumn) +
		r.from() + " GROUP BY quarter, served ORDER BY quarter"

	err = r.table.client.query(ctx, r.statement(sql), func(row *row) error {
		start := row.int() * click.QuarterSeconds
		target := click.TargetID(row.int())
		clicks := row.int()
		bots := row.int()
		if n := len(s.Quarters); n == 0 || s.Quarters[n-1].Start != start {
			s.Quarters = append(s.Quarters, click.Quarter{Start: start})
		}
		quarter := &s.Quarters[len(s.Quarters)-1]
		quarter.Clicks += clicks
		quarter.Bots += bots
		if s.Targets != nil && clicks > bots {
			s.Targets[target] += clicks - bots
		}
		total += clicks
		return row.end()
	})
	return total, err
}

// rankNames sets s.Names, in one pass over the clicks.
//
// Each column is a grouping set. In a row of one set the other columns are empty, so their concatenation is the name,
// and the position of the set is the number of the only 0 bit in GROUPING.
func (r *reader) rankNames(ctx context.Context, s *click.Summary) error {
	var sets []string
	for _, c := range nameColumns {
		sets = append(sets, "("+c.column+")")
	}
	columns := joinNameColumns("")
	sql := fmt.Sprintf(`
		SELECT position, name, clicks FROM (
			SELECT %[1]d - bitCount(bitXor(GROUPING(%[2]s), %[3]d) - 1) AS position, concat(%[2]s) AS name,
				if(position = 0, if(name = '', 0, count()), sum(is_person)) AS clicks
			FROM (SELECT %[2]s, bot = '' AS is_person %[4]s) GROUP BY GROUPING SETS (%[5]s)
		) WHERE clicks > 0 ORDER BY position, clicks DESC, name LIMIT %[6]d BY position`,
		len(sets)-1, columns, 1<<len(sets)-1, r.from(), strings.Join(sets, ", "), click.MaxSummaryNames+1)

	return r.table.client.query(ctx, r.statement(sql), func(row *row) error {
		position := row.int()
		name := row.text()
		clicks := row.int()
		if position < 0 || position >= int64(len(nameColumns)) {
			return errMalformedRow
		}
		addToRanking(&s.Names[nameColumns[position].dimension], click.MaxSummaryNames, name, clicks)
		return row.end()
	})
}

// rankLinks sets s.Links.
func (r *reader) rankLinks(ctx context.Context, s *click.Summary) error {
	sql := "SELECT link, count() AS clicks" + r.from() +
		fmt.Sprintf(" GROUP BY link ORDER BY clicks DESC, link LIMIT %d", click.MaxSummaryLinks+1)
	return r.table.client.query(ctx, r.statement(sql), func(row *row) error {
		link := row.int()
		clicks := row.int()
		addToRanking(&s.Links, click.MaxSummaryLinks, link, clicks)
		return row.end()
	})
}

// addToRanking adds the next key in order of rank. The first one beyond the limit has the most clicks of the rest.
func addToRanking[K comparable](ranking *click.Ranking[K], limit int, key K, clicks int64) {
	if len(ranking.Top) < limit {
		ranking.Top = append(ranking.Top, click.Ranked[K]{Key: key, Clicks: clicks})
	} else {
		ranking.UnlistedMax = clicks
	}
}

// collectVisitors sets s.Visitors.
func (r *reader) collectVisitors(ctx context.Context, s *click.Summary) error {
	from := r.from("bot = ''")
	sql := "SELECT DISTINCT visitor" + from + fmt.Sprintf(" LIMIT %d", click.MaxCountedVisitors+1)
	hashes, err := r.table.queryInts(ctx, r.statement(sql))
	if err == nil && len(hashes) > click.MaxCountedVisitors {
		s.Visitors.IsSample = true
		prefix := fmt.Sprintf("bitShiftRight(visitor, %d)", 32-click.VisitorSampleBits)
		sql = "SELECT min(visitor)" + from + " GROUP BY " + prefix
		hashes, err = r.table.queryInts(ctx, r.statement(sql))
	}
	for _, hash := range hashes {
		s.Visitors.Hashes = append(s.Visitors.Hashes, click.VisitorHash(hash))
	}
	return err
}
