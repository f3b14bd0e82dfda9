package api_test

import (
	"testing"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/http/api"
	"atajo/internal/service"
	"atajo/internal/service/links"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

func TestFeedPagesAndSaysWhyItCannot(t *testing.T) {
	t.Parallel()
	const feed = "/api/clicks/feed"
	s := newServer(t, servicetest.New(t))
	s.admin.Get(feed).Expect(200, `"items":[]`, `"nextCursor":"f`)
	apitest.AddClicks(t, s.Site, s.AddLink(s.Admin, "sale", links.Fields{}), 2, 1)

	first := apitest.Decode[api.ClickFeed](s.admin.Get(feed + "?limit=2").Expect(200))
	rest := apitest.Decode[api.ClickFeed](s.admin.Get(feed + "?cursor=" + first.NextCursor).Expect(200))
	apitest.Equal(t, "the sizes of the pages", [2]int{len(first.Items), len(rest.Items)}, [2]int{2, 1})
	apitest.Equal(t, "hasMore", [2]bool{first.HasMore, rest.HasMore}, [2]bool{true, false})

	s.admin.Get(feed+"?cursor=nonsense").ExpectProblem(422, "cursor", "unchanged")
	s.admin.Get(feed+"?wait=26").ExpectProblem(422, "wait")
	other := newServer(t, servicetest.New(t))
	other.admin.Get(feed+"?cursor="+rest.NextCursor).ExpectProblem(410, "restore")
	stream := other.admin.WithHeader("Accept", "text/event-stream").WithHeader("Last-Event-ID", rest.NextCursor)
	stream.Get(feed).ExpectProblem(410, "restore")

	off := newServer(t, servicetest.New(t, func(c *service.Config) {
		c.ClickLog = eventlog.NewLog(c.DB, eventlog.NewBuiltIn(c.DB), 0)
	}))
	off.admin.Get(feed).ExpectProblem(422, "--click-retention off")
}
