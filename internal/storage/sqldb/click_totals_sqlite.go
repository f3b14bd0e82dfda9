package sqldb

import (
	"strconv"

	"atajo/internal/core/click"
)

// SQLite gets increments as a JSON object that maps each link's ID to one number, because a JSON array for each link
// would take it several times as long to read. From its highest bits on, the number holds the clicks, the bots, and two
// offsets. The first offset is that of the first click by a person from $2, and the second that of the last from $3.
// Both are 0 if only bots have clicked.
const (
	packedCountBits  = 24
	packedOffsetBits = 7
	maxPackedCount   = 1<<packedCountBits - 1
	maxPackedOffset  = 1<<packedOffsetBits - 1

	// sqliteIncrements selects the columns of link_totals from such an object, which is $1. The OFFSET keeps
	// the subquery apart, so that each number is parsed once and not at each use.
	sqliteIncrements = `
		SELECT id, value >> 38, (value >> 14) & 16777215,
			CASE WHEN value & 127 THEN $2 + ((value >> 7) & 127) ELSE 0 END,
			CASE WHEN value & 127 THEN $3 + (value & 127) ELSE 0 END
		FROM (SELECT CAST(key AS INTEGER) AS id, value FROM json_each($1) LIMIT -1 OFFSET 0) WHERE TRUE`

	// sqliteTotalsBytes is about how much JSON one run of dialect.addTotals gets, which keeps each run quick.
	sqliteTotalsBytes = 4000
)

// sqliteTotalsArgs is dialect.totalsArgs for SQLite.
func sqliteTotalsArgs(increments []totalIncrement) [][]any {
	var p totalsPacker
	for _, increment := range increments {
		for increment.clicks > 0 {
			part := increment
			part.clicks = min(increment.clicks, maxPackedCount)
			part.bots = min(increment.bots, part.clicks)
			p.add(part)
			increment.clicks -= part.clicks
			increment.bots -= part.bots
		}
	}
	p.finishRun()
	return p.argSets
}

// totalsPacker holds the state of one call of sqliteTotalsArgs.
type totalsPacker struct {
	argSets [][]any
	members []byte     // the members of the current JSON object, each after a comma
	bases   click.Span // $2 and $3 of the current run, or zero until it has a click by a person
}

// add adds an increment of at most maxPackedCount clicks.
func (p *totalsPacker) add(increment totalIncrement) {
	offsets := p.packOffsets(increment.people)
	counts := increment.clicks<<packedCountBits | increment.bots

	p.members = append(p.members, `,"`...)
	p.members = strconv.AppendInt(p.members, increment.linkID, 10)
	p.members = append(p.members, `":`...)
	p.members = strconv.AppendInt(p.members, counts<<(2*packedOffsetBits)|offsets, 10)
	if len(p.members) >= sqliteTotalsBytes {
		p.finishRun()
	}
}

// packOffsets returns the offsets of some times. If those are too far from the bases, it first starts a new run.
func (p *totalsPacker) packOffsets(people click.Span) int64 {
	if people == (click.Span{}) {
		return 0
	}
	first := people.First - p.bases.First
	last := people.Last - p.bases.Last
	if min(first, last) >= 1 && max(first, last) <= maxPackedOffset {
		return first<<packedOffsetBits | last
	}

	if p.bases != (click.Span{}) {
		p.finishRun()
	}
	const middle = maxPackedOffset / 2
	p.bases = click.Span{First: people.First - middle, Last: people.Last - middle}
	return middle<<packedOffsetBits | middle
}

func (p *totalsPacker) finishRun() {
	if len(p.members) > 0 {
		p.argSets = append(p.argSets, []any{"{" + string(p.members[1:]) + "}", p.bases.First, p.bases.Last})
	}
	p.members = p.members[:0]
	p.bases = click.Span{}
}
