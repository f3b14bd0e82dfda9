package certificates

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/mholt/acmez/v3/acme"

	"atajo/internal/storage/sqldb"
)

const (
	// maxBackoff is the longest wait between two orders, unless the authority asks for more.
	maxBackoff = 24 * time.Hour
	// maxRateLimitWait bounds the wait that an authority may ask for. Let's Encrypt's longest limits last a week.
	maxRateLimitWait = 8 * 24 * time.Hour
)

// classify returns the type of an order's error, and a text that is safe to store and to print.
func classify(err error) (errorType, text string) {
	errorType, text = errorOther, err.Error()
	problem, isProblem := errors.AsType[acme.Problem](err)
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, isNetwork := errors.AsType[*url.Error](err)
	switch {
	case isProblem:
		if len(problem.Subproblems) > 0 {
			problem = problem.Subproblems[0].Problem // An order has only one name.
		}
		errorType = cmp.Or(strings.TrimPrefix(problem.Type, acme.ProblemTypeNamespace), errorOther)
		text = cmp.Or(problem.Detail, text)
		if strings.Contains(strings.ToLower(text), "could not resolve") {
			errorType = errorDNS // Some authorities report that under another type.
		}
	case isUntrusted:
		errorType = errorUntrusted
	case isNetwork || errors.Is(err, context.DeadlineExceeded):
		errorType = errorUnreachable
	}
	return printable(errorType), printable(text)
}

// printable returns text of at most 1,000 characters on one line. An authority may quote any server's response.
func printable(text string) string {
	text = regexp.MustCompile(`[\s\pC]+`).ReplaceAllString(strings.ToValidUTF8(text, " "), " ")
	return fmt.Sprintf("%.1000s", strings.TrimSpace(text))
}

// mayBeMendedByFlags reports whether a restart may have mended an error that counts toward no limit of the authority.
func mayBeMendedByFlags(errorType string) bool {
	return errorType == errorUnreachable || errorType == errorUntrusted || errorType == errorInvalidContact
}

// nextAttempt returns when to order again for a row whose last order has just failed.
func nextAttempt(row sqldb.Certificate, now time.Time) time.Time {
	switch row.ErrorType {
	case errorUnreachable, errorUntrusted, errorServerInternal:
		const first = 10 * time.Second
		return now.Add(min(first<<min(row.Failures-1, 10), time.Hour))
	case errorRateLimited:
		asked := min(parseRetryAfter(row.LastError).Sub(now), maxRateLimitWait)
		return now.Add(max(asked, validationBackoff(row.Failures), time.Hour))
	default:
		return now.Add(validationBackoff(row.Failures))
	}
}

// validationBackoff returns the wait after a number of failed orders in a row.
//
// An order can fail two validations, one for each type of challenge. Let's Encrypt allows a name five failed ones,
// and grants another every 12 minutes. It also pauses a name after about a thousand in a row, which is why the wait
// ends at a whole day.
func validationBackoff(failures int) time.Duration {
	switch {
	case failures == 1:
		return 5 * time.Minute
	case failures < 7:
		return 15 * time.Minute << (failures - 2)
	case failures < 20:
		return 6 * time.Hour
	default:
		return maxBackoff
	}
}

// parseRetryAfter returns the time that one of Let's Encrypt's errors names, or else the zero time.
func parseRetryAfter(text string) time.Time {
	_, rest, _ := strings.Cut(text, "retry after ")
	timestamp, _, _ := strings.Cut(rest, " UTC")
	parsed, _ := time.Parse(time.DateTime, timestamp)
	return parsed
}
