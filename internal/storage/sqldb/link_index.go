package sqldb

import (
	"slices"

	"atajo/internal/core/link"
)

const linksTable = `links l`

// An index is a range of a database index that has one entry for each link of a list.
type index struct {
	table    string // with its alias
	rank, id string // the columns of its order
	clicks   string // the total of an entry's link
	within   where
}

// indexFor returns the narrowest index that holds the links of q, newest first,
// and whether it may hold others too.
func indexFor(q LinkQuery) (ix index, sifted bool) {
	sifted = q.Search != "" || q.Status != ""
	ix = index{table: linksTable, rank: `l.created_at`, id: `l.id`, clicks: totalOf(`l.id`)}
	switch {
	case q.Tag != "":
		ix = tagIndex(q.Owner, q.Tag)
	case q.Owner != 0:
		// A deleted link has no owner. Not saying "NOT deleted" rules out the index of all links.
		ix.within.add(`l.owner_id = %s`, q.Owner)
	case q.Domain != nil && *q.Domain != link.DefaultDomain:
		ix.within.add(`NOT l.deleted`)
		ix.within.onDomain(q.Domain)
		return ix, sifted
	default:
		ix.within.add(`NOT l.deleted`)
	}
	return ix, sifted || q.Domain != nil
}

// tagIndex takes 0 for everybody's links.
func tagIndex(owner int64, tag string) index {
	ix := index{table: `link_tags g`, rank: `g.created_at`, id: `g.link_id`, clicks: totalOf(`g.link_id`)}
	ix.within.add(`g.tag = %s`, tag)
	if owner != 0 {
		ix.within.add(`g.owner_id = %s`, owner)
	}
	return ix
}

// totalsIndex holds the links that have been clicked, by ID. An index by clicks
// would make recording them dearer.
func totalsIndex() index {
	return index{table: `link_totals c`, rank: `c.link_id`, id: `c.link_id`, clicks: `c.clicks`}
}

func totalOf(id string) string {
	return `COALESCE((SELECT clicks FROM link_totals WHERE link_id = ` + id + `), 0)`
}

// A stretch is the entries of an index behind after, down to and with last.
// Nil leaves an end open.
type stretch struct {
	index
	after, last *Position
}

func (st stretch) where(d *dialect) *where {
	w := &where{conditions: slices.Clone(st.within.conditions), args: slices.Clone(st.within.args)}
	w.bound(d, st.rank, st.id, `<`, st.after)
	w.bound(d, st.rank, st.id, `>=`, st.last)
	return w
}

// bound compares the position that rank and id give with p, unless that is nil.
func (w *where) bound(d *dialect, rank, id, operator string, p *Position) {
	switch {
	case p == nil:
	case rank == id:
		w.add(id+` `+operator+` %s`, p.ID)
	default:
		w.add(`(`+rank+`, `+id+`) `+operator+` (%s, %s`+d.seekID+`)`, p.Rank, p.ID)
	}
}
