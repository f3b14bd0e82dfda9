package shlink_test

import (
	"strings"
	"testing"

	"atajo/internal/service/transfer"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

func TestEditKeepsAbsentFieldsAndClearsNullOnes(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	s.admin.create(object{
		"pathPrefix": "x/",
		"customSlug": "once",
		"title":      "Sale",
		"maxVisits":  "1",
		"validSince": "2020-01-01T02:00:00+0200",
		"validUntil": "2999-01-01",
	})
	s.admin.Get(shortURLs+"/x/once").Expect(200, `"shortUrl":"https://go.example/x/once"`, `"forwardQuery":true`,
		`"meta":{"validSince":"2020-01-01T00:00:00Z","validUntil":"2999-01-01T00:00:00Z","maxVisits":1}`)

	s.admin.Patch(shortURLs+"/x/once", object{"maxVisits": nil, "validSince": nil, "forwardQuery": nil}).
		Expect(200, `"title":"Sale"`, `"forwardQuery":true`,
			`"meta":{"validSince":null,"validUntil":"2999-01-01T00:00:00Z","maxVisits":null}`)
	s.admin.Patch(shortURLs+"/x/once", object{"longUrl": nil, "forwardQuery": false}).
		Expect(200, target, `"forwardQuery":false`)
}

func TestShortenAnswersInTextOrJSON(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	const (
		asText = "text/plain; charset=utf-8"
		asJSON = "application/json"
	)
	for _, c := range []struct{ accept, query, mediaType string }{
		{"*/*", "", asJSON},
		{"*/*", "&format=TXT", asText},
		{"text/plain", "", asText},
		{"text/plain", "&format=json", asJSON},
	} {
		path := shortURLs + "/shorten?apiKey=" + s.admin.Key + "&longUrl=" + target + c.query
		s.anonymous.WithHeader("Accept", c.accept).Get(path).
			Expect(200, "https://go.example/").
			ExpectHeader("Content-Type", c.mediaType)
	}
}

func TestFindIfExistsFindsOnlyALinkThatMatches(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		ana := s.newMember("ana")
		ben := s.newMember("ben")
		seen := map[string]bool{}
		for _, fields := range []object{
			{},
			{"forwardQuery": false},
			{"tags": []string{"a"}},
			{"tags": []string{"a", "b"}},
			{"maxVisits": 3},
			{"maxVisits": 4},
			{"validSince": "2998-01-01T00:00:00+01:00"},
			{"validUntil": "2999-01-01"},
			{"customSlug": "mine", "forwardQuery": true},
		} {
			fields["findIfExists"] = true
			code := ana.create(fields).ShortCode
			apitest.Equal(t, "the second answer", ana.create(fields).ShortCode, code)
			if seen[code] {
				t.Errorf("%v found a link that was made for another request", fields)
			}
			seen[code] = true
		}
		if code := ben.create(object{"findIfExists": true, "maxVisits": 3}).ShortCode; seen[code] {
			t.Errorf("ben found ana's link %s", code)
		}
		same := withLongURL(object{"findIfExists": true, "customSlug": "mine", "forwardQuery": true})
		expectError(ben.Post(shortURLs, same), 400, "non-unique-slug")
		different := withLongURL(object{"findIfExists": true, "customSlug": "mine", "maxVisits": 1})
		expectError(ana.Post(shortURLs, different), 400, "non-unique-slug")
	})
}

func TestFindIfExistsFindsImportedLinks(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		file := strings.NewReader(`{"shortUrls": {"data": [
		{"shortCode": "AbC12", "longUrl": "https://a.example/", "forwardQuery": true, "tags": ["x"]},
		{"shortCode": "dEf34", "longUrl": "https://b.example/", "forwardQuery": false}]}}`)
		_, err := s.Transfer.Import(t.Context(), s.Admin, []transfer.File{{Content: file, Size: file.Size()}},
			transfer.Options{})
		servicetest.Check(t, err)

		for code, url := range map[string]string{"AbC12": "https://a.example/", "dEf34": "https://b.example/"} {
			for _, fields := range []object{{}, {"customSlug": code}} {
				fields["longUrl"] = url
				fields["findIfExists"] = true
				apitest.Equal(t, "the link to "+url, s.admin.create(fields).ShortCode, code)
			}
		}
	})
}
