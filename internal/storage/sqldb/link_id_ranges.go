package sqldb

import "context"

// idBlocksPerQuery is how many reserved blocks one statement reads.
const idBlocksPerQuery = 10_000

// IDRange is the link IDs from Start up to, but not including, End.
type IDRange struct {
	Start, End int64
}

// Compare returns 0 if the range holds id, a negative number if it lies below id, and otherwise a positive one.
func (r IDRange) Compare(id int64) int {
	switch {
	case r.End <= id:
		return -1
	case r.Start > id:
		return 1
	default:
		return 0
	}
}

// ReservedIDs returns ranges, in ascending order, that hold all reserved link IDs and the slack IDs after each. A
// process reserves consecutive blocks, so there is about one range for each process that has ever created a link.
func (s *LinkStore) ReservedIDs(ctx context.Context, slack int64) ([]IDRange, error) {
	counter, err := scanValue[int64](s.reads.QueryRowContext(ctx, s.dialect.readIDCounter))
	if err != nil {
		return nil, wrap("read ID counter", err)
	}
	ranges := []IDRange{{End: counter}}
	after := int64(-1)
	for {
		blocks, err := collect(ctx, s.reads, scanValue[int64],
			`SELECT first_id FROM id_blocks WHERE first_id > $1 ORDER BY first_id LIMIT $2`, after, idBlocksPerQuery)
		if err != nil {
			return nil, wrap("read ID blocks", err)
		}
		for _, first := range blocks {
			ranges = appendIDRange(ranges, IDRange{Start: first, End: first + IDBlock + slack})
			after = first
		}
		if len(blocks) < idBlocksPerQuery {
			return ranges, nil
		}
	}
}

// appendIDRange appends a range that starts no earlier than the last one, and joins the two if they touch.
func appendIDRange(ranges []IDRange, next IDRange) []IDRange {
	last := &ranges[len(ranges)-1]
	if next.Start > last.End {
		return append(ranges, next)
	}
	last.End = max(last.End, next.End)
	return ranges
}
