package click

import "slices"

// Pager finds the newest clicks that precede a given one, among Matches in any order. Its
// memory depends only on the size of the page. It is not safe for concurrent use.
type Pager struct {
	before EventID
	limit  int
	events []*Event // candidates, of which there are at most twice the limit
	// oldest is the last ID of a page that has been full, or else zero. No earlier click
	// can get onto the page.
	oldest EventID
	spare  []*Event // dropped candidates, whose memory is reused
}

// NewPager returns a Pager for at most limit clicks, which must be positive.
func NewPager(before EventID, limit int) *Pager { return &Pager{before: before, limit: limit} }

// Add considers some more clicks.
func (p *Pager) Add(matches *Matches) {
	reader := eventReader{block: matches.block}
	matches.eachGroup(func(g *blockGroup, rows []int32) {
		for _, row := range rows {
			id := matches.block.id(row)
			if id.Compare(p.before) >= 0 || id.Compare(p.oldest) < 0 {
				continue
			}
			reader.read(p.addEvent(), g, row)
			if len(p.events) == 2*p.limit {
				p.trim()
			}
		}
	})
}

// addEvent appends a candidate, for the caller to fill in.
func (p *Pager) addEvent() *Event {
	if len(p.spare) == 0 {
		p.spare = append(p.spare, new(Event))
	}
	last := len(p.spare) - 1
	event := p.spare[last]
	p.spare = p.spare[:last]
	p.events = append(p.events, event)
	return event
}

// Wants reports whether clicks from a span of time could still get onto the page.
func (p *Pager) Wants(span Span) bool {
	p.trim()
	return span.Last >= p.oldest.Unix() && span.First <= p.before.Unix()
}

// Page returns the clicks, the newest first.
func (p *Pager) Page() []*Event {
	p.trim()
	return p.events
}

// trim sorts the candidates, and drops those beyond the limit.
func (p *Pager) trim() {
	slices.SortFunc(p.events, func(a, b *Event) int { return b.ID.Compare(a.ID) })
	if len(p.events) >= p.limit {
		p.spare = append(p.spare, p.events[p.limit:]...)
		p.events = p.events[:p.limit]
		p.oldest = p.events[p.limit-1].ID
	}
}
