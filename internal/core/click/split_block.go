package click

// shareKey identifies the clicks that one number in a link's aggregate counts.
type shareKey struct {
	link    int64
	quarter int64
	isBot   bool
}

// splitBlock divides the block of a batch, which may be nil, between the batch's halves.
// The first gets the earliest rows that match the counts in its entries. Like the rest
// of Batch.Split, its result must never change.
func splitBlock(block *Block, firstEntries []Entry) (halves [2]*Block) {
	if block == nil {
		return halves
	}
	wanted := countShares(firstEntries)
	mergers := [2]*Merger{NewMerger(), NewMerger()}
	for _, m := range mergers {
		m.addInput(block)
	}
	for g := range block.allGroups() {
		for row := g.start; row < g.end; row++ {
			key := shareKey{link: g.Link, quarter: Floor(block.unixTime(row), QuarterSeconds), isBot: block.isBot(row)}
			half := 1
			if wanted[key] > 0 {
				wanted[key]--
				half = 0
			}
			mergers[half].addRange(0, blockGroup{Source: g.Source, target: g.target, start: row, end: row + 1})
		}
	}
	for i, m := range mergers {
		if m.Len() > 0 {
			halves[i], _ = DecodeBlock(m.singleChunk().Data) // A part of a valid block is valid.
		}
	}
	return halves
}

// countShares returns the clicks that valid entries count for links.
func countShares(entries []Entry) map[shareKey]int64 {
	shares := map[shareKey]int64{}
	for _, entry := range entries {
		id, isLink := entry.Subject.Link()
		r := fieldReader{data: entry.Aggregate}
		for isLink && r.next() {
			if r.field == fieldAggregateQuarter {
				q, _ := decodeQuarter(r.bytes)
				shares[shareKey{link: id, quarter: q.Start}] += q.people()
				shares[shareKey{link: id, quarter: q.Start, isBot: true}] += q.Bots
			}
		}
	}
	return shares
}
