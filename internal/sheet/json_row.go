package sheet

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// maxShapes bounds the headers that are remembered.
const maxShapes = 256

// shapes turns JSON objects into rows. Objects with the same members share a
// Header, so that its meaning is worked out once.
type shapes struct {
	score func([]string) int
	known map[string]shape
}

type shape struct {
	header *Header
	usable bool
}

// row also reports whether the object has the columns that the caller needs.
func (s *shapes) row(members map[string]any) (row Row, usable bool) {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		nested, ok := members[name].(map[string]any)
		if !ok {
			names, row.Cells = append(names, name), append(row.Cells, cellOf(members[name]))
			continue
		}
		for _, inner := range slices.Sorted(maps.Keys(nested)) {
			names, row.Cells = append(names, name+"."+inner), append(row.Cells, cellOf(nested[inner]))
		}
	}

	key := strings.Join(names, "\x00")
	found, ok := s.known[key]
	if !ok || len(found.header.Names) != len(names) {
		if s.known == nil || len(s.known) == maxShapes || len(key) > MaxRowBytes/maxShapes {
			s.known = map[string]shape{}
		}
		found = shape{header: &Header{Names: names, Literal: true}, usable: s.score(names) > 0}
		s.known[key] = found
	}
	row.Header = found.header
	return row, found.usable && !s.hasList(members)
}

// hasList reports whether an object has a list under a name that APIs give their
// rows. One that is empty or only holds references does not count in what is
// clearly a row without it.
func (s *shapes) hasList(members map[string]any) (has bool) {
	var others []string
	for name, value := range members {
		list, isList := value.([]any)
		switch {
		case !isList || !slices.Contains([]string{"data", "items", "links", "records", "results", "rows", "urls"}, name):
			others = append(others, name)
		case slices.ContainsFunc(list, func(item any) bool { return !isReference(item) }):
			return true
		default:
			has = true
		}
	}
	return has && s.score(others) < 2
}

// isReference is true of the likes of {"rel": "self", "href": "..."}.
func isReference(item any) bool {
	members, _ := item.(map[string]any)
	return members["rel"] != nil && members["href"] != nil
}

func cellOf(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case json.Number:
		return v.String()
	}
	text, _ := json.Marshal(value) // it came from JSON
	return string(text)
}

// wrapsRows reports whether there are rows anywhere inside an object.
func (s *shapes) wrapsRows(members map[string]any, depth int) bool {
	for _, value := range members {
		if s.holdsRows(value, depth+1) {
			return true
		}
	}
	return s.hasList(members)
}

func (s *shapes) holdsRows(value any, depth int) bool {
	if depth > maxWrappers {
		return false
	}
	switch v := value.(type) {
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return s.holdsRows(item, depth+1) })
	case map[string]any:
		_, usable := s.row(v)
		return usable || s.wrapsRows(v, depth)
	}
	return false
}
