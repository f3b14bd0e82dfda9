package click

import (
	"slices"
)

// summer encodes the tallies of a Sealer. It counts names in an array, and not
// in a Tally, because it goes over every click up to three times.
type summer struct {
	clicks   []int64              // by nameID; all zero between sums
	seen     [Dimensions][]nameID // the IDs that are not zero in clicks
	visitors visitors
	counts   []Count
	links    []LinkCount
	tally    []byte
}

// sumLink returns the tally of one heap, without its subject, valid until the next sum.
func (m *summer) sumLink(s *Batcher, one []heap, yield func()) []byte {
	route := one[0].route
	b := appendString(m.tally[:0], tallyCode, route.Code)
	b = appendInt(b, tallyDomain, route.Domain)
	b = appendInt(b, tallyOwner, route.Owner)
	return m.sum(b, s, one, true, yield)
}

// sumLinks is sumLink for adjacent heaps of one hour, as an owner or Everything.
func (m *summer) sumLinks(s *Batcher, heaps []heap, yield func()) []byte {
	return m.sum(m.appendTopLinks(m.tally[:0], heaps), s, heaps, false, yield)
}

func (m *summer) sum(b []byte, s *Batcher, heaps []heap, isLink bool, yield func()) []byte {
	if missing := len(s.names.names) - len(m.clicks); missing > 0 {
		m.clicks = append(m.clicks, make([]int64, missing)...)
	}
	var quarters [HourSeconds / QuarterSeconds]Quarter
	last := &heaps[len(heaps)-1]
	for at := heaps[0].first; at < last.first+last.clicks; at++ {
		if at%256 == 0 {
			yield()
		}
		m.count(&s.grouped[at], &quarters[s.grouped[at].quarter])
	}

	for i, q := range quarters {
		if q.Clicks > 0 {
			q.Start = heaps[0].hour + int64(i)*QuarterSeconds
			b = q.append(b)
		}
	}
	for d, seen := range m.seen {
		m.counts = m.counts[:0]
		for _, id := range seen {
			m.counts = append(m.counts, Count{Name: s.names.names[id], Clicks: m.clicks[id]})
			m.clicks[id] = 0
		}
		if m.seen[d] = seen[:0]; isLink || Dimension(d) != Targets {
			b = appendTop(b, Dimension(d), m.counts)
		}
	}
	m.tally = m.visitors.append(b)
	m.visitors.reset()
	return m.tally
}

func (m *summer) count(c *terse, q *Quarter) {
	q.Clicks++
	if c.bot {
		q.Bots++
	} else {
		m.visitors.add(c.visitor)
	}
	for d, id := range c.names {
		if id == noName {
			continue
		}
		if m.clicks[id] == 0 {
			m.seen[d] = append(m.seen[d], id)
		}
		m.clicks[id]++
	}
}

// appendTopLinks finds the least count that makes the list, so that it need not
// sort every link.
func (m *summer) appendTopLinks(b []byte, heaps []heap) []byte {
	var unlisted int32
	if len(heaps) > MaxLinks {
		clicks := make([]int32, len(heaps))
		for i := range heaps {
			clicks[i] = heaps[i].clicks
		}
		slices.Sort(clicks)
		unlisted = clicks[len(clicks)-MaxLinks-1]
	}
	m.links = m.links[:0]
	for i := range heaps {
		if h := &heaps[i]; h.clicks > unlisted {
			m.links = append(m.links, LinkCount{ID: h.link, Min: int64(h.clicks), Max: int64(h.clicks)})
		}
	}
	return appendLinks(b, m.links, int64(unlisted))
}
