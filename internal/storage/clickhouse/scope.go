package clickhouse

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"atajo/internal/core/click"
	"atajo/internal/core/errs"
)

// maxParameterBytes is ClickHouse's default for http_max_field_value_size, which a request cannot raise.
const maxParameterBytes = 128 << 10

// Scope is the clicks that a query covers.
type Scope struct {
	click.Selection
	// LastSeq leaves out the clicks with a higher sequence number. The statements of one query then see the same clicks
	// while more are being inserted.
	LastSeq int64
	// Tombstones leaves out, for some links, the clicks with a lower sequence number than the given one.
	Tombstones map[int64]int64
}

// isEmpty reports whether s plainly has no clicks.
func (s *Scope) isEmpty() bool {
	return s.From >= s.To || s.Owners.None() || s.Links != nil && len(s.Links) == 0 ||
		s.Domains != nil && len(s.Domains) == 0
}

// reader runs SELECT statements over one Scope.
type reader struct {
	table      *Table
	conditions []string
	parameters map[string]string
	settings   []string
}

// newReader returns a reader for a scope that is not empty.
func (t *Table) newReader(s *Scope) (*reader, error) {
	r := &reader{table: t, parameters: map[string]string{}, settings: []string{
		// The copies of a click differ only in seq, so they are in one partition, and may be filtered before they
		// are merged.
		"do_not_merge_across_partitions_select_final = 1",
		"optimize_move_to_prewhere_if_final = 1",
		"use_skip_indexes_if_final = 1",
		// Where there are replicas, each must have what has been shipped to any.
		"select_sequential_consistency = 1",
		// A flood of distinct names, or a long export, spills to disk.
		"max_bytes_before_external_group_by = 268435456",
		"max_bytes_before_external_sort = 268435456",
	}}
	if _, ok := s.SingleLink(); !ok {
		r.settings = append(r.settings, "use_skip_indexes = 0") // Each link would be looked up in each filter.
	}

	r.require("micros >= %d AND micros < %d AND seq <= %d", toMicros(s.From), toMicros(s.To), s.LastSeq)
	if !s.Owners.All() {
		r.require("(%s)", ownerCondition(s.Owners.OwnerID(), s.Moves))
	}
	if s.Links != nil {
		r.require("link IN %s", intSet(s.Links))
	}
	if s.Domains != nil {
		r.require("domain IN %s", intSet(s.Domains))
	}
	if len(s.Tombstones) > 0 {
		r.require("NOT (%s)", erasedCondition(slices.Sorted(maps.Keys(s.Tombstones)), s.Tombstones))
	}
	if s.ExcludesBots() {
		r.require("bot = ''")
	}
	if s.Kind == click.OnlyBots {
		r.require("bot != ''")
	}
	for _, c := range nameColumns {
		if err := r.requireNames(c.column, s.Names[c.dimension]); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *reader) require(format string, args ...any) {
	r.conditions = append(r.conditions, fmt.Sprintf(format, args...))
}

// requireNames requires a column to have one of some names, unless names is nil.
func (r *reader) requireNames(column string, names []string) error {
	if names == nil {
		return nil
	}
	var quoted []string
	for _, name := range names {
		if utf8.ValidString(name) { // No click has any other name.
			quoted = append(quoted, "'"+string(appendEscaped(nil, name))+"'")
		}
	}
	array := "[" + strings.Join(quoted, ",") + "]"
	if len(array) >= maxParameterBytes {
		return errs.Invalid("", "a filter has too many values for ClickHouse; give fewer")
	}
	r.parameters[column] = array
	r.require("%s IN {%s:Array(String)}", column, column)
	return nil
}

// from returns the FROM and WHERE clauses of the scope, with any further conditions.
func (r *reader) from(conditions ...string) string {
	return " FROM " + r.table.name + " FINAL WHERE " + strings.Join(slices.Concat(r.conditions, conditions), " AND ")
}

func (r *reader) statement(sql string) statement {
	return statement{sql: sql, parameters: r.parameters, settings: r.settings}
}

// toMicros converts Unix seconds, of which the extremes stand for an open end.
func toMicros(seconds int64) int64 {
	return min(max(seconds, 0), math.MaxInt64/click.MicrosPerSecond) * click.MicrosPerSecond
}

// maxListedInts is how many integers are written as a list in SQL. ClickHouse takes long to analyze a longer one.
const maxListedInts = 1000

// intSet returns the right side of an IN for at least one integer.
func intSet(values []int64) string {
	if len(values) <= maxListedInts {
		return "(" + joinInts(values) + ")"
	}
	// The differences between sorted IDs are far shorter than the IDs, and take half as long to analyze.
	differences := make([]int64, len(values))
	var previous int64
	for i, value := range values {
		differences[i] = value - previous
		previous = value
	}
	return "(SELECT arrayJoin(arrayCumSum(" + intArray(differences) + ")))"
}

// intArray returns a constant Array(Int64), as a single token however long it is.
func intArray(values []int64) string { return "CAST('[" + joinInts(values) + "]', 'Array(Int64)')" }

func joinInts(values []int64) string {
	var b []byte
	for i, value := range values {
		if i > 0 {
			b = append(b, ',')
		}
		b = strconv.AppendInt(b, value, 10)
	}
	return string(b)
}

// erasedCondition returns the condition that the tombstone of one of some links applies to a click.
func erasedCondition(links []int64, tombstones map[int64]int64) string {
	seqs := make([]int64, len(links))
	for i, link := range links {
		seqs[i] = tombstones[link]
	}
	condition := fmt.Sprintf("seq < transform(link, %s, %s, toInt64(0))", intArray(links), intArray(seqs))
	if len(links) > maxListedInts {
		return condition
	}
	// This is implied, but lets ClickHouse use its indexes.
	return "link IN " + intSet(links) + " AND " + condition
}

// ownerCondition returns the condition that a click belongs to an owner now. The column holds the owner that its link
// had when it was recorded. Each part names owners, so that ClickHouse can use the order of the table.
func ownerCondition(owner int64, moves click.Moves) string {
	var lost, gained []int64
	formerOwners := map[int64]bool{}
	for _, move := range moves {
		if move.To == owner {
			gained = append(gained, move.Link)
			formerOwners[move.From] = true
		} else {
			lost = append(lost, move.Link)
		}
	}
	condition := fmt.Sprintf("owner = %d", owner)
	if len(lost) > 0 {
		condition += " AND link NOT IN " + intSet(lost)
	}
	if len(gained) > 0 {
		condition += " OR owner IN " + intSet(slices.Sorted(maps.Keys(formerOwners))) + " AND link IN " + intSet(gained)
	}
	return condition
}
