package click

import (
	"strings"
	"unicode/utf8"
)

// nameID is the index of a name in a dictionary.
type nameID uint32

// noName is the ID of a name that is absent, or that the dictionary rejected.
// Such a click still counts in the total, but not in that dimension's breakdown.
const noName nameID = 0

// nameOverheadBytes is about how much memory a dictionary needs for a name, besides its text.
const nameOverheadBytes = 64

// dictionary numbers names. The same string has a different ID in each dimension.
// Call reset before the first use.
type dictionary struct {
	ids   [NumDimensions]map[string]nameID
	names []string // indexed by nameID
	bytes int      // about how much memory the names take
}

// emptyNameID returns the ID of a dimension's empty name, which is in every dictionary.
func emptyNameID(d Dimension) nameID { return 1 + nameID(d) }

// hasText reports whether an ID is neither noName nor that of an empty name.
func (id nameID) hasText() bool { return id > nameID(NumDimensions) }

// intern returns the ID of a name, and adds a copy of the name if it is new. It
// returns noName if decodeCount would reject the name, because one such name would
// make its whole batch invalid.
func (dict *dictionary) intern(d Dimension, name string) nameID {
	if name == "" {
		return emptyNameID(d)
	}
	if id, ok := dict.ids[d][name]; ok {
		return id
	}
	if len(name) > maxNameBytes || !utf8.ValidString(name) {
		return noName
	}
	return dict.insert(d, strings.Clone(name))
}

// internBytes is intern for a name of a valid block.
func (dict *dictionary) internBytes(d Dimension, name []byte) nameID {
	if id, ok := dict.ids[d][string(name)]; ok {
		return id
	}
	return dict.insert(d, string(name))
}

func (dict *dictionary) insert(d Dimension, name string) nameID {
	id := nameID(len(dict.names))
	dict.ids[d][name] = id
	dict.names = append(dict.names, name)
	dict.bytes += len(name) + nameOverheadBytes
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
	// The first IDs are noName and the empty names.
	dict.names = append(dict.names[:0], make([]string, 1+NumDimensions)...)
	dict.bytes = 0
}
