package transfer

import (
	"slices"

	"atajo/internal/sheet"
)

// layout says which columns of a table hold each field, the best first.
type layout struct {
	*sheet.Header
	keys    []string
	columns [fieldCount][]int
	unknown []string
}

func newLayout(header *sheet.Header) *layout {
	l := &layout{Header: header, keys: make([]string, len(header.Names))}
	for i, name := range header.Names {
		l.keys[i] = columnKey(name)
		if m, ok := meaningOf(l.keys[i]); ok {
			l.columns[m.field] = append(l.columns[m.field], i)
		} else if l.keys[i] != "" {
			l.unknown = append(l.unknown, l.name(i))
		}
	}
	for _, columns := range l.columns {
		slices.SortStableFunc(columns, func(a, b int) int { return l.rank(a) - l.rank(b) })
	}

	// Some names mean one thing alone, and another beside a clearer name.
	move := func(from, to field, key string) {
		if at := slices.IndexFunc(l.columns[from], func(i int) bool { return l.keys[i] == key }); at > 0 || (at == 0 && from != fieldTarget) {
			l.columns[to] = append(l.columns[to], l.columns[from][at])
			l.columns[from] = slices.Delete(l.columns[from], at, at+1)
		}
	}
	if !l.has(fieldTarget) {
		move(fieldCode, fieldTarget, "address")
	}
	move(fieldTarget, fieldShortURL, "link")
	if !l.has(fieldCode) && !l.has(fieldShortURL) {
		move(fieldTarget, fieldShortURL, "url")
	}
	if !l.has(fieldCode) && !l.has(fieldShortURL) { // {"faq": {"url": ...}}
		move(fieldIrrelevant, fieldCode, columnKey(sheet.MemberColumn))
	}
	if l.has(fieldShortURL) { // as of a campaign
		move(fieldCode, fieldIrrelevant, "source")
	}
	return l
}

func (l *layout) has(f field) bool { return len(l.columns[f]) > 0 }

func (l *layout) name(column int) string { return sheet.Trim(l.Names[column]) }

func (l *layout) rank(column int) int { return vocabulary()[l.keys[column]].rank }

// own reports whether Atajo wrote the table.
func (l *layout) own() bool { return l.has(fieldVersion) }

// standsIn reports whether a column is read where the better ones of its field are empty.
func (l *layout) standsIn(f field, column int) bool {
	switch f {
	case fieldExpires, fieldStarts, fieldMaxClicks:
		return true
	case fieldCode: // the later names may mean something else
		return l.rank(column) < vocabulary()["key"].rank
	}
	return false
}

// ignored names the columns that do not come in, or not in every row.
func (l *layout) ignored() []string {
	names := slices.Clone(l.unknown)
	for f, columns := range l.columns[:fieldDisabling] {
		if read := l.own() || field(f) < fieldVersion || field(f) == fieldPasswordHash; read && len(columns) > 0 {
			columns = columns[1:]
		}
		for _, column := range columns {
			names = append(names, l.name(column))
		}
	}
	return names
}

// scoreHeader is a sheet.Options.Score.
func scoreHeader(names []string) (score int) {
	l := newLayout(&sheet.Header{Names: names})
	if !l.has(fieldTarget) {
		return 0
	}
	for _, columns := range l.columns {
		score += len(columns)
	}
	return score
}
