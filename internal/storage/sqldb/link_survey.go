package sqldb

import (
	"context"
	"encoding/json"
	"slices"

	"atajo/internal/core/link"
)

// survey finds the links that could stand in the way of some arrivals, with one
// query for many keys, and then decides in memory. It applies clearWay's rule.
type survey struct {
	codes map[int64][]string // to look for, by domain
	marks []int64

	byKey  map[link.Key]*link.Link
	byMark map[int64]*link.Link
}

func newSurvey(arrivals []*LinkImport) *survey {
	s := &survey{codes: map[int64][]string{}, byKey: make(map[link.Key]*link.Link, len(arrivals)), byMark: map[int64]*link.Link{}}
	for _, a := range arrivals {
		for _, key := range spellings(a.Link) {
			s.codes[key.Domain] = append(s.codes[key.Domain], key.Code)
		}
		if a.RowHash != 0 {
			s.marks = append(s.marks, a.RowHash)
		}
	}
	return s
}

// spellings returns the key that has a link's code as it is, and then the folded one if that differs.
func spellings(l *link.Link) []link.Key {
	return slices.Compact([]link.Key{{Domain: l.Domain, Code: l.Code}, {Domain: l.Domain, Code: link.Fold(l.Code)}})
}

// read adds what one database holds. Of two reads, the later wins.
func (s *survey) read(ctx context.Context, q querier, d *dialect) error {
	note := func(row scanner) error {
		l, mark, err := scanKept(row)
		if err != nil {
			return err
		}
		if s.byKey[l.Key()] = l; mark != 0 && !l.Deleted {
			s.byMark[mark] = l
		}
		return nil
	}
	for domain, codes := range s.codes {
		if err := each(ctx, q, note, selectKept+` WHERE l.key `+d.amongTexts+` AND l.domain_id = $2`, jsonArray(codes), domain); err != nil {
			return err
		}
	}
	if len(s.marks) == 0 {
		return nil
	}
	return each(ctx, q, note, selectKept+` WHERE l.import_mark `+d.amongNumbers+` AND l.import_mark IS NOT NULL`, jsonArray(s.marks))
}

func jsonArray[T string | int64](values []T) string {
	text, _ := json.Marshal(values) // cannot fail for these types
	return string(text)
}

// admit returns the arrivals to insert and the deleted links that they replace,
// and tells each of the others why it stays out.
func (s *survey) admit(arrivals []*LinkImport) (admitted []*LinkImport, replaced []link.Key) {
	for _, a := range arrivals {
		if a.SameRow = s.byMark[a.RowHash]; a.SameRow != nil {
			continue
		}
		var yielding []link.Key
		if a.Conflict, yielding = s.rival(a.Link); a.Conflict != nil || a.CheckOnly {
			continue
		}
		for _, key := range yielding {
			// Under its own spelling the link would leave the alias's others free for anybody.
			if s.byKey[key].Kind == link.Alias && key != a.Link.Key() {
				a.Link.Kind = link.Alias
			}
			delete(s.byKey, key)
		}
		a.Revived = len(yielding) > 0
		admitted, replaced = append(admitted, a), append(replaced, yielding...)
		if s.byKey[a.Link.Key()] = a.Link; a.RowHash != 0 {
			s.byMark[a.RowHash] = a.Link
		}
	}
	return admitted, replaced
}

// rival returns the link that keeps l out, or else the keys of the deleted
// links that must make room for it.
func (s *survey) rival(l *link.Link) (rival *link.Link, yielding []link.Key) {
	for _, key := range spellings(l) {
		switch other := s.byKey[key]; {
		case other == nil, key.Code != l.Code && l.Kind != link.Alias && other.Kind != link.Alias:
		case other.Deleted && !l.Deleted && (l.Kind != link.Generated || key == l.Key()) && other.Owner != 0 && other.Owner == l.Owner:
			yielding = append(yielding, key)
		default:
			return other, nil
		}
	}
	return nil, yielding
}
