package sqldb

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"atajo/internal/core/link"
)

// LineError says why a line of a blocklist was left out. It is stored as JSON.
type LineError struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// BlocklistUpload collects the contents of a blocklist for BlocklistStore.Replace. The zero value is empty.
type BlocklistUpload struct {
	ErrorCount    int
	Errors        []LineError // the first few
	EndsInNewline bool

	// lines holds the blocks of each shard in the order of their arrival, one to a line.
	lines [link.BlockShards][]byte
}

// Add adds a block. It does no harm to add one twice.
func (u *BlocklistUpload) Add(block link.Block) {
	lines := &u.lines[block.Shard()]
	*lines = append(*lines, block...)
	*lines = append(*lines, '\n')
}

// uploadedShard is a row of blocklist_shards.
type uploadedShard struct {
	text   string
	digest int64 // 0 for no text
}

// takeShards returns all shards in their stored form, and the number of distinct blocks. It empties the upload as it
// goes, so that a large list is not in memory twice.
func (u *BlocklistUpload) takeShards() (shards []uploadedShard, entries int) {
	shards = make([]uploadedShard, link.BlockShards)
	for i := range u.lines {
		if len(u.lines[i]) == 0 {
			continue
		}
		lines := slices.Compact(slices.Sorted(strings.Lines(string(u.lines[i]))))
		u.lines[i] = nil
		text := strings.Join(lines, "")
		sum := sha256.Sum256([]byte(text))
		shards[i] = uploadedShard{text: text, digest: int64(binary.BigEndian.Uint64(sum[:]))}
		entries += len(lines)
	}
	return shards, entries
}
