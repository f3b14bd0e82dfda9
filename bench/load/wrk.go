package load

import (
	"bufio"
	_ "embed" // for replay.lua
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

//go:embed replay.lua
var replayLua []byte

// The files of a WrkScript.
const (
	scriptFile = "replay.lua"
	textFile   = "text"
	spansFile  = "spans"
)

// WrkScript is a sequence of requests on disk, with the Lua script that makes wrk replay it.
type WrkScript struct {
	// Dir holds the files, and must be wrk's working directory.
	Dir string
	// OverTLS sends the requests to the server's HTTPS port.
	OverTLS bool

	columnCount int
}

// WriteWrkScript saves the requests that the columns describe in dir, which must exist.
func WriteWrkScript(dir string, columns ...Column) (WrkScript, error) {
	text, spans := encodeColumns(columns)
	for name, content := range map[string][]byte{scriptFile: replayLua, textFile: text, spansFile: spans} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return WrkScript{}, err
		}
	}
	return WrkScript{Dir: dir, columnCount: len(columns)}, nil
}

// encodeColumns returns the contents of the two files that replay.lua reads. text is the concatenation of all parts.
// spans has an entry for each column of each request, in sending order: the offset of the part in text and then its
// length, both as 32-bit integers in the machine's byte order.
func encodeColumns(columns []Column) (text, spans []byte) {
	offsets := make([][]int, len(columns))
	for c, column := range columns {
		for _, part := range column.Parts {
			offsets[c] = append(offsets[c], len(text))
			text = append(text, part...)
		}
	}
	for request := range columns[0].Order {
		for c, column := range columns {
			i := column.Order[request]
			spans = binary.NativeEndian.AppendUint32(spans, uint32(offsets[c][i]))
			spans = binary.NativeEndian.AppendUint32(spans, uint32(len(column.Parts[i])))
		}
	}
	return text, spans
}

// Args returns the arguments that make wrk replay the script to a URL for a duration, in whole seconds. offset is
// where in the sequence to begin, as a fraction of its length.
func (s WrkScript) Args(url string, connections int, duration time.Duration, offset float64) []string {
	return []string{
		"--threads", "1",
		"--connections", strconv.Itoa(connections),
		"--duration", strconv.Itoa(int(duration.Seconds())),
		"--script", scriptFile,
		url,
		"--", textFile, spansFile, strconv.Itoa(s.columnCount), fmt.Sprint(offset),
	}
}

// ReadWrkOutput reads the standard output of a wrk that is running a WrkScript, to its end, and returns the result.
//
// It calls onReady once wrk has loaded its files. wrk then waits until its standard input is closed, so onReady must
// close it. It calls onDone as soon as the run has ended. The two hooks let the caller keep a server suspended outside
// the run, so that the server gets no CPU time that is not measured.
func ReadWrkOutput(output io.Reader, onReady, onDone func() error) (Result, error) {
	var result Result
	resultErr := errors.New("no result was printed")

	lines := bufio.NewScanner(output)
	for lines.Scan() {
		keyword, fields, _ := strings.Cut(lines.Text(), " ")
		switch keyword {
		case "START":
			if err := onReady(); err != nil {
				return Result{}, err
			}
		case "RESULT":
			if err := onDone(); err != nil {
				return Result{}, err
			}
			result, resultErr = parseWrkResult(fields)
		}
	}
	return result, errors.Join(resultErr, lines.Err())
}

// parseWrkResult parses the fields of the RESULT line that replay.lua prints.
func parseWrkResult(fields string) (Result, error) {
	const format = "responses=%d bad_statuses=%d socket_errors=%d elapsed_us=%d p99_us=%d slowest_us=%d cpu_us=%d"
	var r Result
	_, err := fmt.Sscanf(fields, format,
		&r.Responses, &r.BadStatuses, &r.SocketErrors, &r.Elapsed, &r.P99, &r.Slowest, &r.GeneratorCPU)
	if err != nil {
		return Result{}, fmt.Errorf("read result %q: %w", fields, err)
	}
	if r.Responses == 0 {
		return Result{}, errNoResponses
	}
	r.Elapsed *= time.Microsecond
	r.P99 *= time.Microsecond
	r.Slowest *= time.Microsecond
	r.GeneratorCPU *= time.Microsecond
	return r, nil
}
