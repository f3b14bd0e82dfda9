package sqldb

import (
	"math"

	"atajo/internal/core/click"
)

// chunkBounds selects the chunks that may hold some owners and links. Each range includes both of its ends.
type chunkBounds struct {
	minOwner, maxOwner int64
	minLink, maxLink   int64
}

func allChunks() chunkBounds { return chunkBounds{maxOwner: math.MaxInt64, maxLink: math.MaxInt64} }

func (b *chunkBounds) includeOwner(id int64) {
	b.minOwner = min(b.minOwner, id)
	b.maxOwner = max(b.maxOwner, id)
}

func (b *chunkBounds) includeLink(id int64) {
	b.minLink = min(b.minLink, id)
	b.maxLink = max(b.maxLink, id)
}

// boundsOf returns the bounds of the chunks that may hold clicks of a selection.
func boundsOf(selection *click.Selection) chunkBounds {
	bounds := allChunks()
	if !selection.Owners.All() {
		bounds.minOwner = selection.Owners.OwnerID()
		bounds.maxOwner = bounds.minOwner
	}
	for _, move := range selection.Moves {
		bounds.includeOwner(move.From)
	}
	switch links := selection.Links; {
	case len(links) > 0:
		bounds.minLink = links[0]
		bounds.maxLink = links[len(links)-1]
	case links != nil:
		bounds.maxLink = -1
	}
	return bounds
}
