package click

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"atajo/internal/core/auth"
)

// AddLink merges the encoded aggregate of one link into a, the aggregate of an owner.
func (a *Aggregate) AddLink(linkID int64, encoded []byte) error {
	before := a.total().Clicks
	if err := a.Add(encoded); err != nil {
		return err
	}
	a.breakdowns[Targets].reset() // Only a single link has a breakdown by target.
	a.links.add(linkID, a.total().Clicks-before)
	return nil
}

// add raises both bounds of a link.
func (t *topLinks) add(linkID, clicks int64) {
	if t.listed == nil {
		t.listed = map[int64]listedLink{}
	}
	l := t.listed[linkID]
	l.lowerBound += clicks
	l.excess += clicks
	t.listed[linkID] = l
}

// Owner returns the owner for whom the entry of a link has been counted too, or auth.NoOwner.
func (e Entry) Owner() int64 {
	r := fieldReader{data: e.Aggregate}
	for r.next() {
		if r.field == fieldAggregateOwner {
			return r.value
		}
	}
	return auth.NoOwner
}

// Reassign takes the valid entries of one batch, and returns entries in which the clicks of some links
// count for other owners. owners holds those by link ID. The entries of links and of Everything stay as
// they are.
//
// The entry of a former owner may be in another batch. The entries of links whose clicks could
// therefore not be taken from it are returned as unsubtracted.
func Reassign(entries []Entry, owners map[int64]int64) (reassigned, unsubtracted []Entry, err error) {
	sums := ownerSums{entries: entries, edited: map[ownerHour]*Aggregate{}}
	for _, entry := range entries {
		linkID := int64(entry.Subject)
		to, isListed := owners[linkID]
		if !isListed || to == entry.Owner() {
			continue
		}
		isSubtracted, err := sums.subtract(linkID, entry)
		if err != nil {
			return nil, nil, err
		}
		if !isSubtracted {
			unsubtracted = append(unsubtracted, entry)
		}
		if err := sums.add(linkID, entry, to); err != nil {
			return nil, nil, err
		}
	}
	reassigned, err = sums.result()
	return reassigned, unsubtracted, err
}

type ownerHour struct {
	subject Subject
	hour    int64
}

// ownerSums holds the state of one call of Reassign.
type ownerSums struct {
	entries []Entry
	// edited holds the aggregates that replace some of the owners' entries.
	edited map[ownerHour]*Aggregate
}

func (s *ownerSums) edit(owner, hour int64) (*Aggregate, error) {
	key := ownerHour{subject: OfOwner(owner), hour: hour}
	if sum := s.edited[key]; sum != nil {
		return sum, nil
	}
	sum := new(Aggregate)
	s.edited[key] = sum
	for _, entry := range s.entries {
		if entry.Subject != key.subject || entry.Hour != hour {
			continue
		}
		if err := sum.Add(entry.Aggregate); err != nil {
			return nil, err
		}
	}
	return sum, nil
}

// subtract takes the entry of a link from the owner that it names. It returns false if it cannot.
func (s *ownerSums) subtract(linkID int64, entry Entry) (bool, error) {
	if entry.Owner() == auth.NoOwner {
		return true, nil
	}
	var part Aggregate
	if err := part.Add(entry.Aggregate); err != nil {
		return false, err
	}
	sum, err := s.edit(entry.Owner(), entry.Hour)
	if err != nil || !sum.Includes(linkID, &part) {
		return false, err
	}
	sum.Subtract(linkID, &part)
	return true, nil
}

func (s *ownerSums) add(linkID int64, entry Entry, owner int64) error {
	if owner == auth.NoOwner {
		return nil
	}
	sum, err := s.edit(owner, entry.Hour)
	if err != nil {
		return err
	}
	return sum.AddLink(linkID, entry.Aggregate)
}

func (s *ownerSums) result() ([]Entry, error) {
	if len(s.edited) == 0 {
		return s.entries, nil
	}
	entries := slices.DeleteFunc(slices.Clone(s.entries), func(e Entry) bool {
		return s.edited[ownerHour{subject: e.Subject, hour: e.Hour}] != nil
	})
	for key, sum := range s.edited {
		if len(sum.Quarters) == 0 {
			continue
		}
		subjectField := appendInt(nil, fieldAggregateSubject, int64(protowire.EncodeZigZag(int64(key.subject))))
		entry, err := decodeEntry(sum.Append(subjectField))
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}
