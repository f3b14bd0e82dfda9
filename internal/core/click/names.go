package click

import (
	"math"
	"strings"
	"unicode/utf8"
)

// nameID numbers the names of one round of sealing. A click whose name has
// noName counts in its total and under no name.
type nameID uint16

const (
	noName nameID = 0
	// maxRoundNames bounds each dimension, however many names a flood brings.
	maxRoundNames = math.MaxUint16 / int(Dimensions)
)

type nameTable struct {
	ids   [Dimensions]map[string]nameID
	names []string // by ID
}

func (t *nameTable) id(d Dimension, name string) nameID {
	id, ok := t.ids[d][name]
	// A name that readers would refuse must not spoil the batch.
	if !ok && len(t.ids[d]) < maxRoundNames && len(name) <= maxNameBytes && utf8.ValidString(name) {
		id, name = nameID(len(t.names)), strings.Clone(name)
		t.ids[d][name] = id
		t.names = append(t.names, name)
	}
	return id
}

func (t *nameTable) reset() {
	for d := range t.ids {
		if t.ids[d] == nil {
			t.ids[d] = map[string]nameID{}
		}
		clear(t.ids[d])
	}
	clear(t.names)
	t.names = append(t.names[:0], "") // the place of noName
}
