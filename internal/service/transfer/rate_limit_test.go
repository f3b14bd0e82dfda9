package transfer_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service"
	"atajo/internal/service/links"
	"atajo/internal/service/transfer"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func threeAnHour(c *service.Config) { c.UserRate = ratelimit.Rate{N: 3, Per: time.Hour} }

// numberedLinks returns a file with a row for each of count links. Every other one has no code.
func numberedLinks(count int) string {
	var file strings.Builder
	file.WriteString("code,url\n")
	for i := range count {
		if i%2 == 0 {
			fmt.Fprintf(&file, "link%d", i)
		}
		fmt.Fprintf(&file, ",https://example.com/%d\n", i)
	}
	return file.String()
}

func TestRepeatingAnImportThatMeetsTheRateLimitFinishesIt(t *testing.T) {
	// The first two links are in the file twice, which must not cost twice.
	file := numberedLinks(2) + strings.TrimPrefix(numberedLinks(7), "code,url\n")
	options := transfer.Options{Owner: "print"}
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := newSiteOn(t, db, threeAnHour)
		ana := s.Join(s.AddMember("ana"), s.AddTeam("print"), auth.TeamEditor)

		first := s.importAs(ana, file, options)
		wantEqual(t, "counts", countsOf(first), counts{created: 3, unchanged: 2, failed: 4})
		wantEqual(t, "failed lines", lineNumbers(first.Errors), []int{7, 8, 9, 10})
		wantEqual(t, "rows beyond the limit", first.RateLimited, 4)
		wantEqual(t, "the wait is that for one link", first.RetryAfter > 1000 && first.RetryAfter <= 1200, true)
		_, err := s.Transfer.Import(t.Context(), ana, oneFile(file), options)
		servicetest.WantError(t, err, errs.KindRateLimited, "3/h")
		_, err = s.createAlias(ana, "", "more", links.Fields{Owner: new("print")})
		wantEqual(t, "a create for the team", errs.KindOf(err), errs.KindRateLimited)
		s.AddLink(ana, "own", links.Fields{})

		// A new node has full buckets, as this one will in an hour.
		s = newSiteOn(t, db, threeAnHour)
		wantEqual(t, "the second run", countsOf(s.importAs(ana, file, options)), counts{3, 5, 1})
		s = newSiteOn(t, db, threeAnHour)
		wantEqual(t, "the third run", countsOf(s.importAs(ana, file, options)), counts{1, 8, 0})
		wantEqual(t, "the fourth run", countsOf(s.importAs(ana, file, options)), counts{0, 9, 0})
	})
}

func TestImportIsChargedToItsKeyButAnAdminsIsFree(t *testing.T) {
	s := newSiteOn(t, dbtest.Open(t), threeAnHour)
	ana := s.AddMember("ana")
	ana.KeyID = 1
	ana.KeyLimits.RateLimit = "2/h"
	wantEqual(t, "a dry run's warnings",
		lineNumbers(s.importAs(ana, numberedLinks(5), transfer.Options{DryRun: true}).Warnings), []int{4})
	report := s.importAs(ana, numberedLinks(5), transfer.Options{})
	wantEqual(t, "counts with the key", countsOf(report), counts{created: 2, failed: 3})
	wantContains(t, messages(report.Errors), "this key's limit")

	report = s.importWith(numberedLinks(9), transfer.Options{Owner: "ana"})
	wantEqual(t, "counts of the admin", countsOf(report), counts{created: 7, unchanged: 2})
}

func TestDryRunsHaveALimitOfTheirOwn(t *testing.T) {
	s := newSiteOn(t, dbtest.Open(t), threeAnHour)
	ana := s.AddMember("ana")
	dryRun := s.importAs(ana, numberedLinks(61), transfer.Options{DryRun: true})
	wantEqual(t, "counts", countsOf(dryRun), counts{created: 60, failed: 1})
	wantEqual(t, "lines with warnings", lineNumbers(dryRun.Warnings), []int{5})
	wantContains(t, messages(dryRun.Warnings), "more than once")
	_, err := s.Transfer.Import(t.Context(), ana, oneFile(numberedLinks(1)), transfer.Options{DryRun: true})
	servicetest.WantError(t, err, errs.KindRateLimited, "dry runs")

	wantEqual(t, "the real run", countsOf(s.importAs(ana, numberedLinks(3), transfer.Options{})), counts{created: 3})
}

func TestPastTheRateLimitATakenCodeLooksLikeAFreeOne(t *testing.T) {
	s := newSiteOn(t, dbtest.Open(t), threeAnHour)
	s.AddLink(s.Admin, "taken", links.Fields{})
	file := numberedLinks(4) + "taken,https://example.com/\nfree,https://example.com/\n"
	report := s.importAs(s.AddMember("ana"), file, transfer.Options{})
	wantEqual(t, "rows beyond the limit", report.RateLimited, 3)
	wantEqual(t, "the error for the taken code", report.Errors[1].Message, report.Errors[2].Message)
}
