package load

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"atajo/bench/dataset"
)

// H2Visits is a sequence of visits on disk, for h2load to send over HTTP/2. Each connection goes through it from the
// start, with one request in flight, and all requests come from one browser and one referrer.
type H2Visits struct {
	host string
	file string
}

// WriteH2Visits saves visits to the links in dir, which must exist. order holds the index of the link for each visit.
func WriteH2Visits(dir, host string, links []dataset.Link, order []int) (H2Visits, error) {
	var urls strings.Builder
	for _, i := range order {
		fmt.Fprintf(&urls, "https://%s/%s\n", host, links[i].Code)
	}
	visits := H2Visits{host: host, file: filepath.Join(dir, "urls")}
	return visits, os.WriteFile(visits.file, []byte(urls.String()), 0o600)
}

// Args returns the arguments that make h2load send the visits to addr for a duration, in whole seconds.
func (v H2Visits) Args(addr string, connections int, duration time.Duration) []string {
	args := []string{
		"--clients", strconv.Itoa(connections),
		"--duration", strconv.Itoa(int(duration.Seconds())),
		"--input-file", v.file,
		"--base-uri", "https://" + addr,
		"--header", ":authority: " + v.host,
	}
	for header := range strings.SplitSeq(BrowserHeaders+"\n"+singleVisitorHeaders, "\n") {
		args = append(args, "--header", header)
	}
	return args
}

// h2loadSummary matches the lines in which h2load counts the requests that a socket error ended, and the statuses.
var h2loadSummary = regexp.MustCompile(
	`(\d+) errored, \d+ timeout\nstatus codes: (\d+) 2xx, (\d+) 3xx, (\d+) 4xx, (\d+) 5xx`)

// ParseH2LoadOutput returns the counts that h2load has printed. Any status outside 3xx is a bad one.
func ParseH2LoadOutput(output string) (Result, error) {
	if !strings.Contains(output, "Application protocol: h2\n") {
		return Result{}, errors.New("the server did not agree to HTTP/2")
	}
	match := h2loadSummary.FindStringSubmatch(output)
	if match == nil {
		return Result{}, errors.New("no result was printed")
	}
	var r Result
	var successes, redirects, clientErrors, serverErrors int64
	_, err := fmt.Sscan(strings.Join(match[1:], " "),
		&r.SocketErrors, &successes, &redirects, &clientErrors, &serverErrors)
	if err != nil {
		return Result{}, err
	}
	r.BadStatuses = successes + clientErrors + serverErrors
	r.Responses = redirects + r.BadStatuses
	if r.Responses == 0 {
		return Result{}, errNoResponses
	}
	return r, nil
}
