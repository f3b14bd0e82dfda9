package click

import "slices"

// Matcher finds the clicks of a Selection in blocks. It is not safe for concurrent use.
type Matcher struct {
	selection Selection
	names     [NumDimensions]map[string]bool // selection.Names as sets
	matches   Matches
	accepted  []bool // a reused buffer, indexed as a block's names are
}

// Matches is some of the rows of one block.
type Matches struct {
	block *Block
	// groups holds every group that has one of the rows, and maybe others.
	groups []blockGroup
	rows   []int32 // in ascending order
}

// NewMatcher returns a Matcher.
func NewMatcher(selection Selection) *Matcher {
	m := &Matcher{selection: selection}
	for d, names := range selection.Names {
		if names == nil {
			continue
		}
		m.names[d] = map[string]bool{}
		for _, name := range names {
			m.names[d][name] = true
		}
	}
	return m
}

// Match returns the selected clicks of a block, except those of the links for which isErased
// is true. The result is valid until the next call.
func (m *Matcher) Match(block *Block, isErased func(linkID int64) bool) *Matches {
	s := &m.selection
	m.matches = Matches{block: block, groups: m.matches.groups[:0], rows: m.matches.rows[:0]}
	span := block.Span()
	if !s.Overlaps(span) {
		return &m.matches
	}

	for g := range block.allGroups() {
		if s.includes(g.Source) && !isErased(g.Link) {
			m.matches.addGroup(g)
		}
	}
	for d := range NumDimensions {
		if m.names[d] != nil {
			m.keepNames(d)
		}
	}
	if span.First < s.From || span.Last >= s.To {
		m.matches.drop(func(row int32) bool {
			at := block.unixTime(row)
			return at < s.From || at >= s.To
		})
	}
	if s.ExcludesBots() {
		m.matches.drop(block.isBot)
	}
	if s.Kind == OnlyBots {
		m.matches.drop(func(row int32) bool { return !block.isBot(row) })
	}
	return &m.matches
}

// keepNames drops the rows whose name in a dimension is not selected.
func (m *Matcher) keepNames(d Dimension) {
	if len(m.matches.rows) == 0 {
		return
	}
	names := &m.matches.block.names[d]
	m.accepted = append(m.accepted[:0], m.names[d][""])
	for _, name := range names.values {
		m.accepted = append(m.accepted, m.names[d][string(name)])
	}
	m.matches.drop(func(row int32) bool { return !m.accepted[names.indexes.at(int(row))] })
}

func (m *Matches) addGroup(g blockGroup) {
	m.groups = append(m.groups, g)
	for row := g.start; row < g.end; row++ {
		m.rows = append(m.rows, row)
	}
}

func (m *Matches) drop(isUnwanted func(row int32) bool) {
	m.rows = slices.DeleteFunc(m.rows, isUnwanted)
}

// eachGroup calls visit with each group that has some of the rows, and with those rows.
func (m *Matches) eachGroup(visit func(g *blockGroup, rows []int32)) {
	rest := m.rows
	for i := range m.groups {
		g := &m.groups[i]
		n := 0
		for n < len(rest) && rest[n] < g.end {
			n++
		}
		if n > 0 {
			visit(g, rest[:n])
		}
		rest = rest[n:]
	}
}
