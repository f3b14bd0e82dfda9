package click

import (
	"math"
	"strings"
	"unicode/utf8"
)

// nameID is the index of a name in a dictionary.
type nameID uint16

// noName is the ID of a name that is absent, or that the dictionary rejected.
// Such a click still counts in the total, but not in that dimension's breakdown.
const noName nameID = 0

// maxDictionaryNames limits the names of one dimension in a dictionary. Each
// dimension has an equal share of the IDs, so that a flood of distinct names in
// one cannot use up those of the others, and memory stays bounded.
const maxDictionaryNames = math.MaxUint16 / int(numDimensions)

// dictionary numbers the names that a Batcher sees between two flushes. The same
// string has a different ID in each dimension. Call reset before the first use.
type dictionary struct {
	ids   [numDimensions]map[string]nameID
	names []string // indexed by nameID
}

// intern returns the ID of a name, and adds a copy of the name if it is new. It
// returns noName if the dimension is full, or if decodeCount would reject the
// name, because one such name would make its whole batch invalid.
func (dict *dictionary) intern(d Dimension, name string) nameID {
	if id, ok := dict.ids[d][name]; ok {
		return id
	}
	if len(dict.ids[d]) >= maxDictionaryNames || len(name) > maxNameBytes || !utf8.ValidString(name) {
		return noName
	}
	id := nameID(len(dict.names))
	name = strings.Clone(name)
	dict.ids[d][name] = id
	dict.names = append(dict.names, name)
	return id
}

func (dict *dictionary) name(id nameID) string { return dict.names[id] }

// len returns the number of IDs in use, including noName.
func (dict *dictionary) len() int { return len(dict.names) }

// reset empties the dictionary, and keeps its memory.
func (dict *dictionary) reset() {
	for d := range dict.ids {
		if dict.ids[d] == nil {
			dict.ids[d] = map[string]nameID{}
		}
		clear(dict.ids[d])
	}
	clear(dict.names)
	dict.names = append(dict.names[:0], "") // Index 0 is reserved for noName.
}
