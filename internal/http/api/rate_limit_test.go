package api_test

import (
	"strconv"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

// expectQuota checks the X-RateLimit headers of a limit that is counted by the day.
func expectQuota(r apitest.Response, limit, remaining int) {
	r.T.Helper()
	r.ExpectHeader("X-RateLimit-Limit", strconv.Itoa(limit))
	r.ExpectHeader("X-RateLimit-Remaining", strconv.Itoa(remaining))
	reset, _ := strconv.ParseInt(r.Header.Get("X-RateLimit-Reset"), 10, 64)
	want := 24 * time.Hour / time.Duration(limit) * time.Duration(limit-remaining)
	apitest.Equal(r.T, r.Request+": the time to the reset", time.Until(time.Unix(reset, 0)).Round(time.Hour/5), want)
}

func TestLimitedCallsReportTheirTightestLimit(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t, func(c *service.Config) {
		c.UserRate = ratelimit.Rate{N: 10, Per: 24 * time.Hour}
		c.AnonymousRate = ratelimit.Rate{N: 2, Per: 24 * time.Hour}
		c.AllowAnonymous = true
	}))
	principal := s.AddMember("ana")
	s.Join(principal, s.AddTeam("ads"), auth.TeamEditor)
	ana := s.clientFor(principal, auth.ScopeWrite)
	limited := s.withKey(ana.keyWith(object{"rateLimit": "4/d"}).Secret)

	expectQuota(ana.Post("/api/links", object{"url": target}).Expect(201), 10, 9)
	expectQuota(limited.createLinks(1).Expect(200), 4, 3)
	expectQuota(ana.createLinks(4).Expect(200), 10, 4)
	expectQuota(ana.Post("/api/import", target+"/a\n"+target+"/b").Expect(200, `"created":2`), 10, 2)
	expectQuota(limited.createLinks(3).ExpectCode(429, "rate_limited"), 10, 2)
	expectQuota(limited.createLinks(5).ExpectCode(429, "batch_exceeds_limit"), 4, 3)
	expectQuota(limited.createLinks(1).Expect(200), 10, 1)
	expectQuota(s.anonymous.Post("/api/links", object{"url": target}).Expect(201), 2, 1)

	// These count no link.
	expectQuota(ana.Post("/api/links", object{}).Expect(422), 10, 1)
	expectQuota(ana.Post("/api/links", object{"owner": "ads"}).Expect(422), 10, 10)
	expectQuota(ana.Post("/api/links/batch", object{"links": []object{{"owner": "ads"}}}).Expect(200), 10, 10)
	expectQuota(ana.Post("/api/import?dryRun=true", target+"/c").Expect(200), 10, 1)

	unlimited := s.withKey(s.admin.keyWith(object{"user": "ana", "rateLimit": "off"}).Secret)
	for _, r := range []apitest.Response{
		unlimited.createLinks(1), s.admin.Post("/api/import", target+"/d"), ana.Get("/api/links"),
	} {
		r.Expect(200).ExpectHeader("X-RateLimit-Limit", "")
	}
}
