package certificates

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/mholt/acmez/v3/acme"

	"atajo/internal/storage/sqldb"
)

func TestErrorsAreExplainedByTheirType(t *testing.T) {
	problem := func(problemType string) error {
		return fmt.Errorf("solving challenge: %w", acme.Problem{Type: problemType, Detail: "a\x00\x1b\n\xffb"})
	}
	compound := acme.Problem{
		Type:        acme.ProblemTypeCompound,
		Subproblems: []acme.Subproblem{{Problem: acme.Problem{Type: acme.ProblemTypeCAA}}},
	}
	for _, c := range []struct {
		err  error
		want string
	}{
		{problem(acme.ProblemTypeDNS), "no address for go.example"},
		{problem(acme.ProblemTypeConnection), "could not connect to go.example"},
		{problem(acme.ProblemTypeUnauthorized), "did not get this server's answer"},
		{problem(acme.ProblemTypeRateLimited), "too many"},
		{problem(acme.ProblemTypeRejectedIdentifier), "does not issue"},
		{compound, "CAA record"},
		{acme.Problem{Type: acme.ProblemTypeMalformed, Detail: "Could not resolve URL"}, "no address"},
		{&url.Error{Op: "Get", Err: io.EOF}, "out of reach"},
		{errors.New(strings.Repeat("x", 5000)), "for go.example failed"},
	} {
		errorType, text := classify(c.err)
		if got, _ := explain(errorType, "go.example"); !strings.Contains(got, c.want) {
			t.Errorf("%.80v is explained as %q, want %q in it", c.err, got, c.want)
		}
		if len(text) > 1000 || strings.ContainsAny(text, "\x00\x1b\n") || !utf8.ValidString(text) {
			t.Errorf("the text is not safe to store and print: %.80q", text)
		}
	}
}

func TestBackoffKeepsAYearOfFailuresWithinTheLimitsOfLetsEncrypt(t *testing.T) {
	const validationsPerOrder, burst, refill, pauseAfter = 2, 5.0, 12 * time.Minute, 1000
	start := time.Unix(0, 0)
	row := sqldb.Certificate{ErrorType: errorConnection}
	allowed := burst
	for now := start; now.Before(start.AddDate(1, 0, 0)); {
		row.Failures++
		allowed -= validationsPerOrder
		if allowed < 0 || row.Failures*validationsPerOrder > pauseAfter {
			t.Fatalf("order %d, after %s, is over a limit", row.Failures, now.Sub(start))
		}
		next := nextAttempt(row, now)
		allowed = min(burst, allowed+float64(next.Sub(now))/float64(refill))
		now = next
	}
}

func TestNextAttemptFollowsTheKindOfFailure(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	const limited = "too many certificates, retry after 2030-01-03 00:00:00 UTC: see the docs"
	for want, row := range map[time.Duration]sqldb.Certificate{
		10 * time.Second: {ErrorType: errorUnreachable, Failures: 1},
		time.Hour:        {ErrorType: errorUnreachable, Failures: 500},
		48 * time.Hour:   {ErrorType: errorRateLimited, Failures: 1, LastError: limited},
		6 * time.Hour:    {ErrorType: errorRateLimited, Failures: 7},
	} {
		if got := nextAttempt(row, now).Sub(now); got != want {
			t.Errorf("the wait after %+v is %s, want %s", row, got, want)
		}
	}
}

func TestClockThatIsAheadCausesNoLoopOfRenewals(t *testing.T) {
	day := func(n int) time.Time { return time.Unix(0, 0).UTC().AddDate(0, 0, n) }
	for now, want := range map[int]int{0: 60, 70: 80, 100: 101} {
		if got := planRenewal(day(0), day(90), day(now)); !got.Equal(day(want)) {
			t.Errorf("on day %d the renewal is planned for %s, want day %d", now, got, want)
		}
	}
}
