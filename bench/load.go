//go:build linux

package main

import (
	_ "embed"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
)

//go:embed replay.lua
var replayLua []byte

// A column is one stretch of every request: the texts that it may be, and the
// index of the text for each request in turn.
type column struct {
	parts []string
	order []int
}

// A load is a saved sequence of requests that wrk can replay.
type load struct {
	dir   string
	width int // columns
}

// newLoad saves the raw HTTP requests that come of joining the columns, whose
// orders must be of one length.
func (l *lab) newLoad(columns ...column) (load, error) {
	dir, err := l.mkdir("load")
	if err != nil {
		return load{}, err
	}
	text, spans := encodeLoad(columns)
	return load{dir, len(columns)}, errors.Join(
		os.WriteFile(filepath.Join(dir, "replay.lua"), replayLua, 0o600),
		os.WriteFile(filepath.Join(dir, "text"), text, 0o600),
		os.WriteFile(filepath.Join(dir, "spans"), spans, 0o600),
	)
}

// encodeLoad returns the two files that replay.lua reads.
func encodeLoad(columns []column) (text, spans []byte) {
	starts := make([][]int, len(columns))
	for c, column := range columns {
		for _, part := range column.parts {
			starts[c] = append(starts[c], len(text))
			text = append(text, part...)
		}
	}
	for request := range columns[0].order {
		for c, column := range columns {
			i := column.order[request]
			spans = binary.NativeEndian.AppendUint32(spans, uint32(starts[c][i]))
			spans = binary.NativeEndian.AppendUint32(spans, uint32(len(column.parts[i])))
		}
	}
	return text, spans
}
