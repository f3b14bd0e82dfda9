package load

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http/httputil"
	"strconv"
)

var errUnknownBodyLength = errors.New("the response has no Content-Length and is not chunked")

// readResponse consumes one HTTP/1.1 response, and returns its status. The response must state its length or be
// chunked. Unlike http.ReadResponse it keeps no headers, which saves the load generator most of its allocations.
func readResponse(r *bufio.Reader) (int, error) {
	status, err := readStatus(r)
	if err != nil {
		return 0, err
	}
	length, chunked, err := readHeaders(r)
	switch {
	case err != nil:
		return 0, err
	case chunked:
		return status, discardChunks(r)
	case length < 0:
		return 0, errUnknownBodyLength
	default:
		_, err := r.Discard(length)
		return status, err
	}
}

func readStatus(r *bufio.Reader) (int, error) {
	line, err := r.ReadSlice('\n')
	if err != nil {
		return 0, err
	}
	rest, ok := bytes.CutPrefix(line, []byte("HTTP/1.1 "))
	if !ok {
		return 0, fmt.Errorf("malformed status line %q", line)
	}
	code, _, _ := bytes.Cut(rest, []byte(" "))
	return strconv.Atoi(string(code))
}

// readHeaders consumes header lines and the blank line after them. length is -1 if there is no Content-Length.
func readHeaders(r *bufio.Reader) (length int, chunked bool, err error) {
	length = -1
	for {
		line, err := r.ReadSlice('\n')
		if err != nil {
			return 0, false, err
		}
		if string(line) == "\r\n" {
			return length, chunked, nil
		}
		if value, ok := headerValue(line, "Content-Length:"); ok {
			length, err = strconv.Atoi(string(value))
			if err != nil {
				return 0, false, err
			}
		}
		if value, ok := headerValue(line, "Transfer-Encoding:"); ok {
			chunked = string(value) == "chunked"
		}
	}
}

// headerValue returns the rest of a header line that begins with prefix, in any case.
func headerValue(line []byte, prefix string) ([]byte, bool) {
	if len(line) < len(prefix) || !bytes.EqualFold(line[:len(prefix)], []byte(prefix)) {
		return nil, false
	}
	return bytes.TrimSpace(line[len(prefix):]), true
}

// discardChunks consumes a chunked body and its trailers.
func discardChunks(r *bufio.Reader) error {
	if _, err := io.Copy(io.Discard, httputil.NewChunkedReader(r)); err != nil {
		return err
	}
	_, _, err := readHeaders(r)
	return err
}
