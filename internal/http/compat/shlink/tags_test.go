package shlink_test

import (
	"testing"

	"atajo/internal/service/links"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

// codes returns the codes in a list of short URLs, joined.
func (c client) codes(query string) string {
	c.T.Helper()
	type listing struct{ ShortURLs struct{ Data []shortURL } }
	codes := ""
	for _, u := range apitest.Decode[listing](c.Get(shortURLs + "?" + query).Expect(200)).ShortURLs.Data {
		codes += u.ShortCode
	}
	return codes
}

func TestTagsAreNormalizedAndThoseMadeInAtajoAreStillFound(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	sent := []string{" Big Sale ", "big-sale", "<b>ÑU</b>", "a < b"}
	s.admin.Post(shortURLs, withLongURL(object{"customSlug": "a", "tags": sent})).
		Expect(200, `"tags":["big-sale","ñu","a-\u003c-b"]`)
	s.AddLink(s.Admin, "b", links.Fields{Tags: &[]string{"Big Sale", "Team Blue"}})
	s.AddLink(s.Admin, "c", links.Fields{})

	for query, want := range map[string]string{
		"tags[]=Big+Sale":                               "ab",
		"tags[]=Big+Sale&tagsMode=all":                  "ab",
		"tags[]=BIG+SALE":                               "a",
		"tags[]=Team+Blue":                              "b",
		"tags[]=team-blue":                              "b",
		"tags[]=Big+Sale&tags[]=team-blue&tagsMode=all": "b",
		"tags[]=Big+Sale&tags[]=none&tagsMode=all":      "",
		"excludeTags[]=Big+Sale":                        "c",
		"tags[]=%3Cb%3E":                                "",
	} {
		apitest.Equal(t, "the list for "+query, s.admin.codes("orderBy=shortCode-ASC&"+query), want)
	}

	const edited = `"tags":["Team Blue","new-one"]`
	s.admin.Patch(shortURLs+"/b", object{"tags": []string{"Team Blue", "New One"}}).Expect(200, edited)
	s.admin.Patch(shortURLs+"/b", object{"tags": nil}).Expect(200, edited)
}

func TestListsCanBeSortedByTheVisitsOfPeople(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		apitest.AddClicks(t, s.Site, s.AddLink(s.Admin, "a", links.Fields{Tags: &[]string{"a"}}), 2, 0)
		apitest.AddClicks(t, s.Site, s.AddLink(s.Admin, "b", links.Fields{Tags: &[]string{"b"}}), 1, 5)
		s.AddLink(s.Admin, "c", links.Fields{Tags: &[]string{"c"}})

		type listing struct {
			Tags struct{ Data []struct{ Tag string } }
		}
		for order, want := range map[string]string{
			"visits-DESC": "bac", "nonBotVisits-DESC": "abc", "nonBotVisits-ASC": "cba",
		} {
			apitest.Equal(t, "the short URLs by "+order, s.admin.codes("orderBy="+order), want)
			got := ""
			for _, tag := range apitest.Decode[listing](s.admin.Get("/rest/v3/tags/stats?orderBy=" + order)).Tags.Data {
				got += tag.Tag
			}
			apitest.Equal(t, "the tags by "+order, got, want)
		}
	})
}
