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
	visitor := p.far.visitor()
	contains(t, "the form", p.far.visit(code).is(200).body, `method="post"`, `name="password"`)
	contains(t, "the refusal", visitor.unlock(code, "wrong").is(403).body, "not the password", `name="password"`)
	visitor.unlock(code, "").is(403)
	visitor.unlock(code, password).opens(target)
	visitor.unlock(code+"?a=1", "cafe\u0301 & más+").opens(target + "?a=1")
	if shown := p.ana.get(linkPath(code)).body; strings.Contains(shown, "argon2") || strings.Contains(shown, "más") {
		t.Errorf("the API shows the password: %s", shown)
	}

	p.ana.edit(code, object{"password": "another"})
	p.settle()
	visitor.unlock(code, password).is(403)
	visitor.post("/"+code+"?password=another", "").is(403)
	visitor.unlock(code, "another").opens(target)
	visitor.unlock(code, "another").is(404)
	p.ana.awaitClicks(code, 3)
}

func TestPasswordAttemptsAreLimitedForEachLinkAndAddress(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	code, other := p.ana.create(object{"password": "secret"}).Code, p.ana.create(object{"password": "secret"}).Code
	from := func(n *node, address string) client { return n.visitor().with("X-Forwarded-For", address) }
	// All at once, so that no attempt is earned back meanwhile.
	replies := atOnce(t, 30, func(i int) (reply, error) {
		return from(p.node(i), fmt.Sprint("2001:db8::", i)).tryPassword(code, "wrong")
	})
	if statuses := countStatuses(replies); statuses[403] == 0 || statuses[403] > 10 || statuses[403]+statuses[429] != len(replies) {
		t.Errorf("30 guesses got the statuses %v; want at most 10 to be checked", statuses)
	}
	for range 15 { // a crowd that knows the password uses up no attempts
		from(p.far, "203.0.113.7").unlock(code, "secret").opens(target)
	}

	// Once refused, a guess must not tell by its answer that it was right.
	guesser := from(p.far, "2001:db8::1")
	eventually(t, "the right password is refused too", func() bool {
		if guesser.unlock(code, "wrong").status != 429 {
			return false
		}
		return guesser.unlock(code, "secret").status == 429
	})
	guesser.unlock(other, "secret").opens(target)
}

func TestFloodOfGuessesIsTurnedAwayWhileRedirectsGoOn(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	code := p.ana.create(object{"password": "secret"}).Code
	p.far.visitor().unlock(code, "secret").opens(target)
	steady := startVisits(p.ana.createMany(3), p.far)
	replies := atOnce(t, 250, func(i int) (reply, error) {
		password := "wrong"
		if i%10 == 0 {
			password = "secret"
		}
		return p.far.visitor().with("X-Forwarded-For", fmt.Sprint("203.0.113.", i)).tryPassword(code, password)
	})
	steady.awaitMore(1)
	steady.stopExpecting(302)
	statuses := countStatuses(replies)
	if statuses[303] != 25 || statuses[403] == 0 || statuses[429] == 0 || len(statuses) != 3 {
		t.Errorf("got the statuses %v; want 25 let in, some guesses checked and the rest turned away", statuses)
	}
	for _, r := range replies {
		if r.status == 429 {
			r.asksToRetry()
		}
	}
}

func TestMultipartFormOpensALinkUnlessItIsHuge(t *testing.T) {
	t.Parallel()
	n := start(t)
	code := n.admin.create(object{"password": "secret"}).Code
	form := func(padding int) string {
		const part = "--b\r\nContent-Disposition: form-data; name=%q\r\n\r\n%s\r\n"
		return fmt.Sprintf(part+part+"--b--\r\n", "password", "secret", "more", strings.Repeat("a", padding))
	}
	visitor := n.visitor().with("Content-Type", "multipart/form-data; boundary=b")
	visitor.post("/"+code, form(1)).opens(target)

	var small bytes.Buffer
	packer := gzip.NewWriter(&small)
	_, err := io.WriteString(packer, form(2<<20))
	must(t, err)
	must(t, packer.Close())
	visitor.with("Content-Encoding", "gzip").post("/"+code, small.String()).is(403)
}

func TestBatchTakesTwentyPasswords(t *testing.T) {
	t.Parallel()
	drafts := make([]any, 22)
	for i := range drafts {
		drafts[i] = object{"url": target, "password": strings.Repeat("a", 257)} // refused before it is hashed
	}
	drafts[19], drafts[21] = object{"url": target, "password": "secret"}, object{"url": target}
	results := start(t).admin.batch(drafts...)
	if results[19].Link == nil || results[20].Error == nil || results[21].Link == nil {
		t.Fatalf("the last results are %+v", results[19:])
	}
	contains(t, "the refusal", results[20].Error.Detail, "20 links with a password")
}

// filledForm returns the body that a browser would post from a password page.
func filledForm(page reply, password string) string {
	values := url.Values{"password": {password}}
	for _, input := range regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`).FindAllStringSubmatch(page.body, -1) {
		values.Set(input[1], html.UnescapeString(input[2]))
	}
	return values.Encode()
}

func (n *node) formSender() client {
	return n.visitor().with("Content-Type", "application/x-www-form-urlencoded").with("User-Agent", linuxFirefox)
}

func TestDoubleClickOnThePasswordPageIsOneClick(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	limited := p.ana.create(object{"password": "secret", "maxClicks": 2}).Code
	for _, code := range []string{p.ana.create(object{"password": "secret"}).Code, limited} {
		for range 2 {
			form := filledForm(p.near.visit(code).is(200), "secret")
			for _, r := range atOnce(t, 2, func(i int) (reply, error) { return p.node(i).formSender().try("POST", "/"+code, form) }) {
				r.opens(target)
			}
			p.settle()
			p.far.formSender().post("/"+code, form).opens(target) // a slow second click
			p.far.formSender().post("/"+code, strings.Replace(form, "secret", "wrong", 1)).is(403)
		}
		p.ana.awaitClicks(code, 2)
	}

	p.far.visit(limited).is(404)
	p.far.formSender().post("/"+limited, "password=secret&form="+rand.Text()).is(404)
}

func TestFormThatWasRefusedOrIsOldRepeatsNothing(t *testing.T) {
	t.Parallel()
	n := start(t)
	code := n.admin.create(object{"password": "secret", "maxClicks": 1}).Code
	first, late := filledForm(n.visit(code), "secret"), filledForm(n.visit(code), "secret")
	n.formSender().post("/"+code, first).opens(target)
	for range 2 {
		n.formSender().post("/"+code, late).is(404)
	}
	n.storage.exec(`UPDATE submitted_forms SET submitted_at = submitted_at - 61000`)
	n.formSender().post("/"+code, first).is(404)
}

func TestPasswordPageKeepsTheReferrer(t *testing.T) {
	t.Parallel()
	n := start(t)
	code := n.admin.create(object{"password": "secret"}).Code
	for _, referrer := range []string{"https://news.example.org/private/path", "", `"><script>`} {
		page := n.visitor().with("Referer", referrer).get("/" + code).is(200)
		equal(t, "what the page shows of the referrer", firstGroup(`(private|script)`, page.body), "")
		again := n.formSender().post("/"+code, filledForm(page, "wrong")).is(403)
		n.formSender().with("Referer", "http://"+n.address+"/"+code).post("/"+code, filledForm(again, "secret")).opens(target)
	}
	n.admin.awaitClicks(code, 3)
	type count struct {
		Name   string
		Clicks int
	}
	equal(t, "the referrers", decode[struct{ Referrers []count }](n.admin.get(linkPath(code)+"/stats")).Referrers,
		[]count{{"(direct)", 1}, {"(unknown)", 1}, {"news.example.org", 1}})
}
