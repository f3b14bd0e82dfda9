package cli

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"atajo/internal/http/api"
	"atajo/internal/testutil/servicetest"
)

func TestDomainIsAddedEditedAndDeletedOnceItHasNoLinks(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("domains", "add", "go.example", "--root-url", otherTarget).wantOutput("Added go.example")
	edited := decodeJSON[jsonObject](n.run("domains", "edit", "go.example", "--not-found-url", thirdTarget, "--json"))
	wantEqual(t, "the root URL after the edit", edited["rootUrl"], any(otherTarget))
	n.run("domains").wantOutput("sho.example (default) - -", "go.example "+otherTarget+" "+thirdTarget)

	shortURL := n.run("shorten", thirdTarget, "--domain", "go.example", "--alias", "old").wantSuccess()
	wantEqual(t, "a link on the domain", shortURL, "https://go.example/old")
	n.run("domains", "delete", "go.example").wantError(exitFailure, "links")
	n.run("links", "delete", shortURL).wantSuccess()
	n.run("domains", "delete", "go.example").wantOutput("Deleted go.example.")
}

func TestCertificatesAreShownAndRetried(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("domains", "add", "go.example").wantOutput("CNAME record to sho.example")
	n.run("domains", "certificates").wantOutput("does not serve HTTPS itself")
	n.run("domains", "retry", "go.example").wantError(exitFailure, "--tls-listen")

	db := n.open().DB
	servicetest.IssueCertificate(t, db, "sho.example", time.Date(2099, 1, 2, 3, 4, 0, 0, time.UTC))
	servicetest.FailCertificate(t, db, "go.example", "no such\x1b[2J\nname")
	n.run("domains", "certificates").wantOutput("sho.example valid Example CA 2099-01-02 03:04 UTC",
		"go.example failed - -", "found no address", "no such [2J name", "atajo domains retry go.example")

	n.run("domains", "retry", "go.example").wantOutput("orders a certificate for go.example")
	listed := decodeJSON[struct{ Items []api.Certificate }](n.run("domains", "certificates", "--json"))
	wantEqual(t, "the order still waits", listed.Items[1].NextAttemptAt.After(time.Now()), false)
}

func TestDoctorReportsCertificatesThatFailOrEndSoon(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	db := n.open().DB
	probed := httptest.NewTLSServer(http.NotFoundHandler()) // It keeps the check of the base URL on this machine.
	defer probed.Close()
	diagnose := func(flags ...string) string {
		return collapseSpace(n.run(append([]string{"doctor", "--base-url", probed.URL}, flags...)...).stdout)
	}
	wantContains(t, diagnose("--tls-listen", "127.0.0.1:0", "--tls-cert", "absent.pem", "--tls-key", "absent.pem"),
		"mend HTTPS Cannot start: --tls-cert: open absent.pem", "does not accept the certificate there")

	servicetest.IssueCertificate(t, db, "sho.example", time.Now().AddDate(0, 0, 80))
	servicetest.FailCertificate(t, db, "www.sho.example", "no such name")
	wantContains(t, diagnose(), "ok HTTPS Certificates in good order: 1 of 1.")

	n.run("domains", "add", "go.example").wantSuccess()
	wantContains(t, diagnose(), "note HTTPS", "1 not issued yet")

	servicetest.FailCertificate(t, db, "go.example", "no such name")
	servicetest.IssueCertificate(t, db, "sho.example", time.Now().AddDate(0, 0, 3))
	wantContains(t, diagnose(), "mend HTTPS", "sho.example (expiring, until ", "go.example (failed): ", "AAAA record")
}
