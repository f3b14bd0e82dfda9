package shlink_test

import (
	"testing"

	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

func TestAShortURLCanBeCreatedFromAForm(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	form := s.admin.WithHeader("Content-Type", "application/x-www-form-urlencoded; charset=UTF-8")
	const longURL = "longUrl=https%3A%2F%2Fshop.example%2Fsale"
	const full = longURL + "&customSlug=a&tags[]=Big+Sale&tags[]=b&maxVisits=3&forwardQuery=0&validUntil=&title=1"
	for _, body := range []string{full, full + "&findIfExists=true"} {
		form.Post(shortURLs, body).Expect(200, `"shortCode":"a"`, target, `"tags":["big-sale","b"]`,
			`"validUntil":null,"maxVisits":3`, `"forwardQuery":false`, `"title":"1"`)
	}
	form.Post(shortURLs, ` {"longUrl": "https://shop.example/?a=1&b=2"}`).Expect(200, "a=1")

	multipart := s.admin.WithHeader("Content-Type", "multipart/form-data; boundary=X")
	const part = "--X\r\nContent-Disposition: form-data; name=\"longUrl\""
	const content = "\r\n\r\n" + target + "\r\n--X--\r\n"
	multipart.Post(shortURLs, part+content).Expect(200, target)

	expectError(multipart.Post(shortURLs, part+`; filename="a"`+content), 400, "invalid-data", "longUrl", "file")
	expectError(multipart.Post(shortURLs, part), 400, "invalid-data")
	for field, detail := range map[string]string{
		"password=x":            "password",
		"forwardQuery=maybe":    "forwardQuery",
		"title=%ff":             "title",
		"title[]=a":             "title[]",
		"title=%zz":             "percent-encode",
		"deviceLongUrls[ios]=x": "deviceLongUrls",
	} {
		expectError(form.Post(shortURLs, longURL+"&"+field), 400, "invalid-data", detail)
	}
	apitest.Equal(t, "links made", s.countLinks(t), 3)
}
