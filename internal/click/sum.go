package click

import (
	"slices"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
)

// summer encodes the tallies of a Sealer. It counts names in an array, and not
// in a Tally, because it goes over every click three times.
type summer struct {
	clicks   []int64         // by nameID; all zero between sums
	seen     [Links][]nameID // the IDs that are not zero in clicks
	visitors visitors
	counts   []Count
	tally    []byte
}

// sum returns the tally of some heaps of one hour, valid until the next call.
func (m *summer) sum(s *Sealer, subject Subject, heaps []heap) []byte {
	b := appendInt(m.tally[:0], tallySubject, int64(protowire.EncodeZigZag(int64(subject))))
	_, isLink := subject.Link()
	if isLink {
		route := heaps[0].route
		b = appendString(b, tallyCode, route.Code)
		b = appendInt(b, tallyDomain, route.Domain)
		b = appendInt(b, tallyOwner, route.Owner)
	} else {
		b = m.appendTopLinks(b, heaps)
	}

	if missing := len(s.names.names) - len(m.clicks); missing > 0 {
		m.clicks = append(m.clicks, make([]int64, missing)...)
	}
	var quarters [HourSeconds / QuarterSeconds]Quarter
	for i := range heaps {
		for at := heaps[i].last; at >= 0; at = s.clicks[at].before {
			m.count(&s.clicks[at], &quarters[s.clicks[at].quarter])
		}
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

func (m *summer) count(c *chained, q *Quarter) {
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
// name every link.
func (m *summer) appendTopLinks(b []byte, heaps []heap) []byte {
	var least int64
	if len(heaps) > MaxNames {
		clicks := make([]int64, len(heaps))
		for i := range heaps {
			clicks[i] = heaps[i].clicks
		}
		slices.Sort(clicks)
		least = clicks[len(clicks)-MaxNames]
	}
	m.counts = m.counts[:0]
	for i := range heaps {
		if h := &heaps[i]; h.clicks > least || (h.clicks == least && len(m.counts) < MaxNames) {
			m.counts = append(m.counts, Count{Name: strconv.FormatInt(h.link, 10), Clicks: h.clicks})
		}
	}
	return appendTop(b, Links, m.counts)
}
