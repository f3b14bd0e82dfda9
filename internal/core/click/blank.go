package click

import "iter"

// blankSet is a set of dimensions in which every person of an aggregate has the empty
// name. Most clicks have no city and no UTM values, and one such set is much cheaper
// to write and to read than a count for each of those dimensions.
//
// Its lowest bit stands for Cities. Earlier dimensions are never in it, because a
// reader of data format 1 would miss their counts.
type blankSet int64

// add adds d to the set and returns true, if counts are only the empty name for all people.
func (s *blankSet) add(d Dimension, counts []Count, people int64) bool {
	if d < Cities || len(counts) != 1 || counts[0] != (Count{Clicks: people}) {
		return false
	}
	*s |= 1 << (d - Cities)
	return true
}

// dimensions yields the members of the set.
func (s blankSet) dimensions() iter.Seq[Dimension] {
	return func(yield func(Dimension) bool) {
		for d := Cities; d < NumDimensions; d++ {
			if s&(1<<(d-Cities)) != 0 && !yield(d) {
				return
			}
		}
	}
}

// appendTo appends the set to an encoded aggregate, unless it is empty.
func (s blankSet) appendTo(b []byte) []byte { return appendInt(b, fieldAggregateBlank, int64(s)) }
