package sqldb

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/core/search"
)

const linksTable = `links l`

// indexRange describes a range of a database index that has one entry for each link in a list. Lists choose the
// index themselves, because a planner's guess can cost minutes among billions of links.
type indexRange struct {
	table      string    // with its alias
	rank       string    // the first column of the index's order
	id         string    // the column with the link's ID, which breaks ties in rank
	clicks     string    // an expression for the click total of an entry's link
	conditions where     // select the range
	direction  direction // in which the range is read

	// search lets a scan skip the entries that the search index rules out. The range must be in order of creation.
	search search.Query
}

// indexFor returns the narrowest index range that holds all links of a filter, in order of creation. It also
// returns the part of the filter that the range does not cover, and that must be checked on each link.
func indexFor(f LinkFilter) (index indexRange, remaining LinkFilter) {
	index, remaining = narrowestRange(f)
	index.search = f.Search
	return index, remaining
}

func narrowestRange(f LinkFilter) (index indexRange, remaining LinkFilter) {
	remaining = f
	if f.ExternalID != "" {
		remaining.ExternalID = ""
		return externalIDIndex(f.Owners, f.ExternalID), remaining
	}
	if f.Maker != "" && f.Owners.All() {
		return makerIndex(f.Maker), remaining
	}
	if tags := f.WithTags.Names; len(tags) == 1 || (len(tags) > 1 && f.WithTags.All) {
		remaining.WithTags.Names = tags[1:]
		return tagIndex(f.Owners, tags[0]), remaining
	}
	if f.hasOwnerlessIndex {
		return ownerlessIndex(), remaining
	}

	index = indexRange{table: linksTable, rank: `l.created_at`, id: `l.id`, clicks: clickTotalOf(`l.id`)}
	if !f.Owners.All() {
		// A deleted link has no owner. Adding "NOT deleted" would let the planner pick the index of all links.
		index.conditions.addOwners(`l.owner_id`, f.Owners)
		return index, remaining
	}
	index.conditions.add(`NOT l.deleted`)
	if f.Domain != nil && *f.Domain != link.DefaultDomain {
		// The first condition repeats that of the partial index, which leaves out the default domain.
		index.conditions.add(`l.domain_id <> 0 AND l.domain_id = %s`, *f.Domain)
		remaining.Domain = nil
	}
	return index, remaining
}

// tagIndex returns the range of the links that have a tag.
func tagIndex(owners auth.Owners, tag string) indexRange {
	index := indexRange{table: `link_tags g`, rank: `g.created_at`, id: `g.link_id`, clicks: clickTotalOf(`g.link_id`)}
	index.conditions.add(`g.tag = %s`, tag)
	index.conditions.addOwners(`g.owner_id`, owners)
	return index
}

// externalIDIndex returns the range of the links that have an external ID, which is at most one for each owner.
func externalIDIndex(owners auth.Owners, id string) indexRange {
	index := indexRange{
		table:  `link_external_ids e`,
		rank:   `e.created_at`,
		id:     `e.link_id`,
		clicks: clickTotalOf(`e.link_id`),
	}
	index.conditions.add(`e.external_id = %s`, id)
	index.conditions.addOwners(`e.owner_id`, owners)
	return index
}

// clickedIndex returns the range of everybody's links that have been clicked, in order of ID.
func clickedIndex() indexRange {
	return indexRange{table: `link_totals c`, rank: `c.link_id`, id: `c.link_id`, clicks: `c.clicks`}
}

func clickTotalOf(idColumn string) string {
	return `COALESCE((SELECT clicks FROM link_totals WHERE link_id = ` + idColumn + `), 0)`
}

// narrowedTo returns the range of those entries that are at the given positions. It costs one probe for each of them.
func (index indexRange) narrowedTo(d *dialect, positions []Position) indexRange {
	narrowed := indexRange{rank: `p.created_at`, id: `p.id`, clicks: clickTotalOf(`p.id`), direction: index.direction}
	narrowed.conditions.args = slices.Clone(index.conditions.args)
	narrowed.table = fmt.Sprintf(d.positionsTable, narrowed.conditions.bind(positionsJSON(positions)))
	// PostgreSQL could turn EXISTS into a join that reads the whole range.
	narrowed.conditions.add(fmt.Sprintf(
		`(SELECT 1 FROM %s WHERE %s AND %s = p.created_at AND %s = p.id LIMIT 1) IS NOT NULL`,
		index.table, &index.conditions, index.rank, index.id))
	return narrowed
}

// positionsJSON encodes the argument of dialect.positionsTable.
func positionsJSON(positions []Position) string {
	text := []byte{'{'}
	for i, p := range positions {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, '"')
		text = strconv.AppendInt(text, p.ID, 10)
		text = append(text, '"', ':')
		text = strconv.AppendInt(text, p.Rank, 10)
	}
	return string(append(text, '}'))
}

// alias returns the name by which a query refers to the range's table.
func (index indexRange) alias() string {
	return index.table[strings.LastIndexByte(index.table, ' ')+1:]
}

// joinLinks returns the join that gives each entry its link under the alias l, and adds to w that the link is not
// deleted. It does nothing for a range of the links table itself.
func (index indexRange) joinLinks(d *dialect, w *where) string {
	if index.table == linksTable {
		return ""
	}
	w.add(`NOT l.deleted`)
	return fmt.Sprintf(d.joinLink, index.id)
}

// chunk is the part of an index range that one statement reads. A nil position leaves that end open.
type chunk struct {
	indexRange
	after *Position // the last entry of the previous chunk
	last  *Position // the last entry of this chunk
	// cost is the work of reading the chunk, in entries. The final chunk need not have one.
	cost int
}

// where returns the conditions that select the chunk's entries.
func (c chunk) where(d *dialect) *where {
	w := c.conditions.clone()
	w.addPosition(d, c.rank, c.id, c.direction.after(), c.after)
	w.addPosition(d, c.rank, c.id, c.direction.before()+`=`, c.last)
	return w
}
