package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"atajo/internal/service/certificates"
	"atajo/internal/testutil/acmetest"
)

// ownCertificateFlags returns the flags for a server that has its certificate in a folder of acmetest.WriteOwn.
func ownCertificateFlags(folder string) []string {
	return []string{
		"--base-url", "https://sho.example", "--tls-listen", "127.0.0.1:0",
		"--tls-cert", filepath.Join(folder, acmetest.CertFile), "--tls-key", filepath.Join(folder, acmetest.KeyFile),
	}
}

func TestOwnCertificateIsReloadedUnlessItsFilesAreBroken(t *testing.T) {
	t.Parallel()
	oldFolder, oldLeaf := acmetest.WriteOwn(t, time.Now().Add(time.Hour), "sho.example")
	newFolder, newLeaf := acmetest.WriteOwn(t, time.Now().Add(longLifetime), "sho.example", "*.go.example")
	current := filepath.Join(t.TempDir(), "current")
	must(t, os.Symlink(oldFolder, current))
	n := startNode(t, ownCertificateFlags(current)...)
	// No authority issues for this name, so none could be asked if ACME ran by mistake.
	n.admin.post("/api/domains", object{"name": "my_team.go.example"}).expect(201)
	status := n.awaitCertificate("sho.example", certificates.StateExpiring)
	equal(t, "the source", status.Source, certificates.SourceFile)
	n.awaitCertificate("my_team.go.example", certificates.StateUnsupported)

	otherKey := readFile(t, filepath.Join(newFolder, acmetest.KeyFile))
	must(t, os.WriteFile(filepath.Join(oldFolder, acmetest.KeyFile), []byte(otherKey), 0o600))
	eventually(t, "the node has warned", func() bool { return n.findInOutput(`(keeping the old one)`) != "" })
	equal(t, "it serves the old certificate", n.leafFor("sho.example").Equal(oldLeaf), true)

	must(t, os.Symlink(newFolder, current+".new"))
	must(t, os.Rename(current+".new", current))
	n.awaitCertificate("my_team.go.example", certificates.StateValid)
	equal(t, "it serves the new certificate", n.leafFor("sho.example").Equal(newLeaf), true)
	equal(t, "more than a day is left", n.metric(expiryMetric("sho.example")) > 24*60*60, true)
	equal(t, "the warnings", strings.Count(n.stderr.String(), "keeping the old one"), 1)

	n.stop()
	n.launch(ownCertificateFlags(oldFolder)...).expectFailure("--tls-key", "does not match")
	n.flags = nil
	n.start()
	n.awaitCertificate("sho.example", certificates.StateOff)
}

func TestACMECoversTheNamesThatTheOwnCertificateLacks(t *testing.T) {
	t.Parallel()
	authority := acmetest.Start(t, longLifetime)
	folder, leaf := acmetest.WriteOwn(t, time.Now().Add(longLifetime), "sho.example")
	n := startNode(t, append(ownCertificateFlags(folder), authority.Flags()...)...)
	authority.RouteTo(n.address, n.httpsAddress())

	n.admin.post("/api/domains", object{"name": "go.example"}).expect(201)
	equal(t, "the source", n.awaitCertificate("go.example", certificates.StateValid).Source, certificates.SourceACME)
	n.overHTTPS("go.example", authority.Roots).visitor().get("/-/healthy").expect(200)
	equal(t, "it serves its own certificate", n.leafFor("sho.example").Equal(leaf), true)
	equal(t, "the orders", authority.Orders(), []string{"go.example"})
}
