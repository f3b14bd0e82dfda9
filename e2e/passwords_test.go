package e2e

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"fmt"
	"html"
	"io"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

func TestOnlyTheRightPasswordOpensALinkAndIsAClick(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	const password = "caf\u00e9 & más+"
	code := p.ana.create(object{"password": password, "maxClicks": 3, "forwardQuery": true}).Code
	visitor := p.reader.visitor()
	contains(t, "the form", p.reader.visit(code).expect(200).body, `method="post"`, `name="password"`)
	contains(t, "the error", visitor.unlock(code, "wrong").expect(403).body, "not the password", `name="password"`)
	visitor.unlock(code, "").expect(403)
	visitor.unlock(code, password).expectSeeOther(target)
	visitor.unlock(code+"?a=1", "cafe\u0301 & más+").expectSeeOther(target + "?a=1")
	if shown := p.ana.get(linkPath(code)).body; strings.Contains(shown, "argon2") || strings.Contains(shown, "más") {
		t.Errorf("the API shows the password: %s", shown)
	}

	p.ana.edit(code, object{"password": "another"})
	p.sync()
	visitor.unlock(code, password).expect(403)
	visitor.post("/"+code+"?password=another", "").expect(403)
	visitor.unlock(code, "another").expectSeeOther(target)
	visitor.unlock(code, "another").expect(404)
	p.ana.awaitClicks(code, 3)
}

func TestPasswordAttemptsAreLimitedForEachLinkAndAddress(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	code := p.ana.create(object{"password": "secret"}).Code
	other := p.ana.create(object{"password": "secret"}).Code
	// The guesses are concurrent, so that the rate limiter does not refill between them.
	// Their addresses are in one IPv6 network, which counts as one address.
	responses := concurrently(t, 30, func(i int) (response, error) {
		return p.alternate(i).visitorFrom(fmt.Sprint("2001:db8::", i)).tryPassword(code, "wrong")
	})
	statuses := countStatuses(responses)
	checked := statuses[403]
	if checked == 0 || checked > 10 || checked+statuses[429] != len(responses) {
		t.Errorf("30 guesses got the statuses %v; want at most 10 to be checked", statuses)
	}
	// Correct passwords do not count against the limit, however many visitors share an address.
	for range 15 {
		p.reader.visitorFrom("203.0.113.7").unlock(code, "secret").expectSeeOther(target)
	}

	// Once an address is limited, the response must not reveal that a guess was right.
	guesser := p.reader.visitorFrom("2001:db8::1")
	eventually(t, "the right password is refused too", func() bool {
		if guesser.unlock(code, "wrong").status != 429 {
			return false
		}
		return guesser.unlock(code, "secret").status == 429
	})
	guesser.unlock(other, "secret").expectSeeOther(target)
}

func TestFloodOfGuessesIsRejectedWhileRedirectsContinue(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	code := p.ana.create(object{"password": "secret"}).Code
	p.reader.visitor().unlock(code, "secret").expectSeeOther(target)
	traffic := startVisits(p.ana.createMany(3), p.reader)
	responses := concurrently(t, 250, func(i int) (response, error) {
		password := "wrong"
		if i%10 == 0 {
			password = "secret"
		}
		return p.reader.visitorFrom(fmt.Sprint("203.0.113.", i)).tryPassword(code, password)
	})
	traffic.awaitMore(1)
	traffic.stopExpecting(302)
	statuses := countStatuses(responses)
	if statuses[303] != 25 || statuses[403] == 0 || statuses[429] == 0 || len(statuses) != 3 {
		t.Errorf("got the statuses %v; want 25 accepted, some guesses checked and the rest rate-limited", statuses)
	}
	for _, r := range responses {
		if r.status == 429 {
			r.expectRetryAfter()
		}
	}
}

func TestMultipartFormOpensALinkUnlessItIsHuge(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	code := n.admin.create(object{"password": "secret"}).Code
	form := func(padding int) string {
		const part = "--b\r\nContent-Disposition: form-data; name=%q\r\n\r\n%s\r\n"
		return fmt.Sprintf(part+part+"--b--\r\n", "password", "secret", "more", strings.Repeat("a", padding))
	}
	visitor := n.visitor().with("Content-Type", "multipart/form-data; boundary=b")
	visitor.post("/"+code, form(1)).expectSeeOther(target)

	var small bytes.Buffer
	compressor := gzip.NewWriter(&small)
	_, err := io.WriteString(compressor, form(2<<20))
	must(t, err)
	must(t, compressor.Close())
	visitor.with("Content-Encoding", "gzip").post("/"+code, small.String()).expect(403)
}

func TestBatchTakesTwentyPasswords(t *testing.T) {
	t.Parallel()
	requests := make([]any, 22)
	for i := range requests {
		// A password that is too long counts toward the limit, but costs no hash.
		requests[i] = object{"url": target, "password": strings.Repeat("a", 257)}
	}
	requests[19] = object{"url": target, "password": "secret"}
	requests[21] = object{"url": target}
	results := startNode(t).admin.batch(requests...)
	if results[19].Link == nil || results[20].Error == nil || results[21].Link == nil {
		t.Fatalf("the last results are %+v", results[19:])
	}
	contains(t, "the error", results[20].Error.Detail, "20 links with a password")
}

// filledForm returns the body that a browser would post from a password page.
func filledForm(page response, password string) string {
	values := url.Values{"password": {password}}
	hiddenInput := regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`)
	for _, input := range hiddenInput.FindAllStringSubmatch(page.body, -1) {
		values.Set(input[1], html.UnescapeString(input[2]))
	}
	return values.Encode()
}

// formClient returns an anonymous client that posts forms with a browser's user agent.
func (n *node) formClient() client {
	return n.visitor().with("Content-Type", formContentType).with("User-Agent", linuxFirefox)
}

func TestDoubleClickOnThePasswordPageIsOneClick(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	limited := p.ana.create(object{"password": "secret", "maxClicks": 2}).Code
	for _, code := range []string{p.ana.create(object{"password": "secret"}).Code, limited} {
		for range 2 {
			form := filledForm(p.writer.visit(code).expect(200), "secret")
			doubleClick := concurrently(t, 2, func(i int) (response, error) {
				return p.alternate(i).formClient().try("POST", "/"+code, form)
			})
			for _, r := range doubleClick {
				r.expectSeeOther(target)
			}
			p.sync()
			p.reader.formClient().post("/"+code, form).expectSeeOther(target) // The second click may also come later.
			p.reader.formClient().post("/"+code, strings.Replace(form, "secret", "wrong", 1)).expect(403)
		}
		p.ana.awaitClicks(code, 2)
	}

	p.reader.visit(limited).expect(404)
	p.reader.formClient().post("/"+limited, "password=secret&form="+rand.Text()).expect(404)
}

func TestRejectedOrOldPasswordFormCannotBeReplayed(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	code := n.admin.create(object{"password": "secret", "maxClicks": 1}).Code
	first := filledForm(n.visit(code), "secret")
	late := filledForm(n.visit(code), "secret")
	n.formClient().post("/"+code, first).expectSeeOther(target)
	for range 2 {
		n.formClient().post("/"+code, late).expect(404)
	}
	// A form may be repeated for a minute, so age it by 61 seconds.
	n.storage.exec(`UPDATE submitted_forms SET submitted_at = submitted_at - 61000`)
	n.formClient().post("/"+code, first).expect(404)
}

func TestPasswordPageKeepsTheReferrer(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	code := n.admin.create(object{"password": "secret"}).Code
	for _, referrer := range []string{"https://news.example.org/private/path", "", `"><script>`} {
		page := n.visitor().with("Referer", referrer).get("/" + code).expect(200)
		equal(t, "what the page shows of the referrer", firstGroup(`(private|script)`, page.body), "")
		again := n.formClient().post("/"+code, filledForm(page, "wrong")).expect(403)
		n.formClient().with("Referer", "http://"+n.address+"/"+code).post("/"+code, filledForm(again, "secret")).
			expectSeeOther(target)
	}
	n.admin.awaitClicks(code, 3)
	equal(t, "the referrers", n.admin.fullStats(code).Referrers,
		[]namedCount{{"(direct)", 1}, {"(unknown)", 1}, {"news.example.org", 1}})
}
