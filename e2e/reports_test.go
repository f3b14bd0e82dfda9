package e2e

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// report sends the public form as curl does.
func (c client) report(address, reason string) {
	c.node.t.Helper()
	form := url.Values{"link": {address}, "reason": {reason}}
	c.with("Content-Type", "application/x-www-form-urlencoded").post("/-/report", form.Encode()).expect(200)
}

type abuseReport struct {
	ID                  int
	Code, Reason, Maker string
}

func TestAbuseGuideTakesAnOperatorFromAReportToACleanedUpWave(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--anonymous")
	phisher, accomplice := n.visitorFrom("192.0.2.1"), n.visitorFrom("192.0.2.2")
	const form = "https://forms.example/d/1a2b"
	var (
		reported  = phisher.create(object{"url": form + "?victim=1"})
		sameMaker = phisher.create(object{"url": "https://elsewhere.example/"})
		samePage  = accomplice.create(object{"url": form + "?victim=2"})
		lookalike = accomplice.create(object{"url": "https://a.example/bank-login"})
		listed    = accomplice.create(object{"url": "https://listed.example/"})
		harmless  = n.admin.create(object{"url": "https://forms.example/d/survey"})
	)
	n.newBrowser().open("/"+reported.Code+"+").follow("Report this link").
		submit("Send the report", formInput{"reason": "It asks for my PIN.\x1b[2J"}).expectText("Thank you")
	n.visitor().report(reported.ShortURL, "")
	eventually(t, "the metric counts both", func() bool { return n.metric("atajo_reports_open") == 2 })
	first := decode[listPage[abuseReport]](n.admin.get("/api/reports").expect(200)).Items[1]
	equal(t, "the reported code", first.Code, reported.Code)

	list := filepath.Join(t.TempDir(), "phishing.txt")
	must(t, os.WriteFile(list, []byte("0.0.0.0 listed.example\n"), 0o600))
	fill := strings.NewReplacer("MAKER", first.Maker, "phishing.txt", list, "'", "")
	var commands []string
	for _, match := range regexp.MustCompile(`(?m)^atajo ([^#\n]*)`).FindAllStringSubmatch(
		readFile(t, "../docs/abuse.md"), -1) {
		commands = append(commands, fill.Replace(match[1]))
	}
	// run runs the guide's next commands, and returns their output.
	run := func(count int) string {
		t.Helper()
		var output strings.Builder
		for _, command := range commands[:count] {
			output.WriteString(n.cli(strings.Fields(command)...).expectSuccess() + "\n")
		}
		commands = commands[count:]
		return output.String()
	}
	expectStatus := func(status int, links ...link) {
		t.Helper()
		for _, l := range links {
			n.awaitStatus(l.Code, status)
		}
	}

	shown := run(2)
	contains(t, "the report", shown, "> It asks for my PIN.", "https[:]//forms.example/d/1a2b", first.Maker)
	equal(t, "what a terminal would act on", regexp.MustCompile("\x1b|://").FindString(shown), "")

	contains(t, "the answer", run(1), "Blocked forms.example/d/1a2b.", "Report 1 and 1 other of this link are")
	expectStatus(404, reported, samePage)
	phisher.post("/api/links", object{"url": form}).expect(422)
	contains(t, "the answer", run(1), "Locked 2 links of the maker "+first.Maker)
	expectStatus(404, sameMaker)
	phisher.post("/api/links", object{"url": target}).expect(403)

	contains(t, "the rest of the wave", run(4), samePage.Code, lookalike.Code)
	run(1)
	expectStatus(404, lookalike, listed)
	expectStatus(302, harmless)
	contains(t, "the audit log", run(1), "report.updated")

	run(len(commands))
	expectStatus(302, reported, sameMaker, samePage, lookalike, listed)
	phisher.create(object{"url": target})
	n.admin.patch("/api/reports/1", object{"action": "lock"}).expect(200)
	expectStatus(404, reported)
}
