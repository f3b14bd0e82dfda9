package load

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestReadResponseStopsAtTheEndOfTheResponse(t *testing.T) {
	for response, want := range map[string]int{
		"HTTP/1.1 302 Found\r\nLocation: /a\r\nContent-Length: 0\r\n\r\n":                302,
		"HTTP/1.1 404 Not Found\r\ncontent-length: 4\r\n\r\n\r\n\r\n":                    404,
		"HTTP/1.1 201 Created\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n": 201,
	} {
		r := bufio.NewReader(iotest.OneByteReader(strings.NewReader(response + "next")))
		status, err := readResponse(r)
		rest, _ := io.ReadAll(r)
		if err != nil || status != want || string(rest) != "next" {
			t.Errorf("%q gave status %d and error %v, and left %q", response, status, err, rest)
		}
	}
}

func TestReadResponseRejectsABrokenResponse(t *testing.T) {
	for _, response := range []string{
		"",
		"SSH-2.0\r\n\r\n",
		"HTTP/1.1 200 OK\r\n\r\n",
		"HTTP/1.1 200 OK\r\nContent-Length: many\r\n\r\n",
		"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nab",
		"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nab",
	} {
		if _, err := readResponse(bufio.NewReader(strings.NewReader(response))); err == nil {
			t.Errorf("%q was accepted", response)
		}
	}
}
