package shlink_test

import (
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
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

func TestRenamingAndDeletingTags(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		const tags = "/rest/v3/tags"
		p := s.AddMember("ana")
		ana := s.clientFor(p, auth.ScopeWrite)
		ana.create(object{"customSlug": "a", "tags": []string{"x", "y", "z"}})
		s.admin.create(object{"customSlug": "theirs", "tags": []string{"x", "private"}})
		rename := func(c client, from, to string) apitest.Response {
			return c.Do("PUT", tags, object{"oldName": from, "newName": to})
		}

		rename(ana, "x", "New X").Expect(204)
		rename(ana, "y", "y").Expect(204)
		expectError(rename(ana, "y", "z").Expect(409, `"oldName":"y","newName":"z"`), 409, "tag-conflict", "newName")
		expectError(rename(ana, "private", "mine").Expect(404, `"tag":"private"`), 404, "tag-not-found")
		expectError(rename(ana, "", "w"), 400, "invalid-data", "oldName")
		expectError(rename(ana, "y", " "), 400, "invalid-data", "newName")
		reader := s.clientFor(p, auth.ScopeRead)
		expectError(rename(reader, "y", "w"), 403, "forbidden-tag-operation")
		expectError(reader.Delete(tags+"?tags[]=y"), 403, "forbidden-tag-operation")
		expectError(ana.Delete(tags), 400, "invalid-data", "tags[]")
		expectError(ana.Delete(tags+"?tags[]=y&tags[]=%00"), 400, "invalid-data", "tags")
		ana.Get(shortURLs+"/a").Expect(200, `"tags":["New X","y","z"]`)

		ana.Delete(tags + "?tags[]=y&tags[]=private&tags[]=z").Expect(204)
		s.admin.Get(tags).Expect(200, `"data":["New X","private","x"]`)
		rename(s.admin, "New X", "w").Expect(204)

		s.AddLink(p, "b", links.Fields{Tags: &[]string{"w"}})
		_, err := s.Links.Edit(t.Context(), s.Admin, link.Ref{Code: "a"}, links.Fields{Locked: new(true)})
		servicetest.Check(t, err)
		expectError(ana.Delete(tags+"?tags[]=w"), 403, "forbidden-tag-operation",
			"on 1 short", "go.example/a", "locked")
		apitest.Equal(t, "the links that keep the tag", ana.codes("tags[]=w"), "a")
	})
}
