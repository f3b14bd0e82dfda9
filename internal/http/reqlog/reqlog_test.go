package reqlog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/core/auth"
	"atajo/internal/core/code"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

func TestOnlyAWellFormedIDIsKept(t *testing.T) {
	for id, kept := range map[string]bool{
		"0af7651916cd43dd8448eb211c80319c":         true,
		"123e4567-e89b-12d3-a456-426614174000":     true,
		"Root=1-67891233-abcdef012345678912345678": true,
		strings.Repeat("a", maxIDLength):           true,
		strings.Repeat("a", maxIDLength+1):         false,
		"":                                         false,
		"two words":                                false,
		"<b>":                                      false,
		"a\r\nSet-Cookie:x":                        false,
		"é":                                        false,
	} {
		got := NewEntry(id, "GET").ID
		if (got == id) != kept || !isWellFormedID(got) {
			t.Errorf("%q became %q", id, got)
		}
	}
}

func TestRedactKeepsOrdinaryCodesAndShortensSecrets(t *testing.T) {
	private := code.Random(link.PrivateLength)
	token := auth.NewToken()
	key := auth.NewSecret()
	for text, want := range map[string]string{
		"":                                "",
		"docs/año-2027-the-spring-sale":   "docs/año-2027-the-spring-sale",
		private:                           private[:4] + "...",
		private + ").":                    private[:4] + "...).",
		private[:21]:                      private[:4] + "...",
		"/-/set-password/" + token:        "/-/set-password/" + token[:4] + "...",
		key:                               key[:10] + "...",
		"yourls-api.php&signature=chosen": "yourls-api.php...",
		strings.Repeat("é", 1000):         strings.Repeat("é", maxLoggedLength/2) + "...",
	} {
		if got := redact(text); got != want {
			t.Errorf("%.40q became %q; want %q", text, got, want)
		}
	}
}

// record passes entries to a new Recorder, ends its window, and returns its log.
func record(t *testing.T, entries ...*Entry) string {
	t.Helper()
	var log strings.Builder
	r := NewRecorder(Config{Log: slog.New(slog.NewTextHandler(&log, nil)), Metrics: prometheus.NewRegistry()})
	for _, e := range entries {
		r.Record(e)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := r.Run(ended); err != nil {
		t.Fatal(err)
	}
	return log.String()
}

func failure(operation string, status int, err error) *Entry {
	e := NewEntry("", "GET")
	e.Operation = operation
	e.Status = status
	e.Err = err
	return e
}

func TestFloodOfOneFailureIsCountedAndHidesNoOther(t *testing.T) {
	var entries []*Entry
	for i := range 1000 {
		entries = append(entries, failure("visit", 503, fmt.Errorf("%w: attempt %d", errs.Unavailable("busy"), i)))
	}
	log := record(t, append(entries,
		failure("visit", 503, errs.Unavailable("down")),
		failure("createLink", 503, errs.Unavailable("busy")),
		failure("visit", 500, errors.New("scan: a bug")),
		failure("getLink", 404, nil),
	)...)
	for part, want := range map[string]int{
		"\n":         maxLoggedPerKind + 4,
		"attempt":    maxLoggedPerKind,
		"error=down": 1,
		"createLink": 1,
		"ERROR":      1,
		"operation=visit status=503 error=busy omitted=990": 1,
	} {
		if got := strings.Count(log, part); got != want {
			t.Errorf("the log has %q %d times; want %d:\n%s", part, got, want, log)
		}
	}
}

func TestFailuresWithEverNewCausesAreBoundedToo(t *testing.T) {
	var entries []*Entry
	for i := range 10 * maxKinds {
		entries = append(entries, failure("visit", 500, fmt.Errorf("cause %d", i)))
	}
	if got, want := strings.Count(record(t, entries...), "\n"), maxKinds+maxLoggedPerKind+1; got != want {
		t.Errorf("the log has %d lines; want %d", got, want)
	}
}

func TestCauseDoesNotRevealAPrivateCode(t *testing.T) {
	private := code.Random(link.PrivateLength)
	e := failure("visit", 500, errors.New("decode "+private+": a bug"))
	e.Link.Code = private
	if log := record(t, e); strings.Contains(log, private) || !strings.Contains(log, "a bug") {
		t.Errorf("the log is: %s", log)
	}
}
