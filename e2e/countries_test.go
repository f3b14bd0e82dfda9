package e2e

import (
	"bytes"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"
)

// locatedAddress is the address that the GeoIP file knows. It is only ever sent in a header.
const locatedAddress = "203.0.113.77"

// writeCountries atomically replaces the GeoIP file at path with one that knows only
// the network of locatedAddress.
func writeCountries(t *testing.T, path string, country mmdbtype.String) {
	t.Helper()
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: "Test", IncludeReservedNetworks: true})
	must(t, err)
	_, network, err := net.ParseCIDR(locatedAddress + "/24")
	must(t, err)
	must(t, tree.Insert(network, mmdbtype.Map{"country": mmdbtype.Map{"iso_code": country}}))
	var file bytes.Buffer
	_, err = tree.WriteTo(&file)
	must(t, err)
	must(t, os.WriteFile(path+".new", file.Bytes(), 0o600))
	must(t, os.Rename(path+".new", path))
}

// countryOf visits a new link with a browser's user agent, and returns the country of that click.
func countryOf(visitor client) string {
	n := visitor.node
	n.t.Helper()
	code := n.admin.create(nil).Code
	visitor.with("User-Agent", linuxFirefox).get("/" + code).expect(302)
	n.admin.awaitClicks(code, 1)
	return n.admin.fullStats(code).Countries[0].Name
}

func TestCountriesComeFromTheFileAsItIsReplaced(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "countries.mmdb")
	writeCountries(t, path, "ES")
	n := startNode(t, "--geoip", path, "--trusted-proxies", "127.0.0.0/8", "--country-header", "CF-IPCountry")
	located := n.visitorFrom(locatedAddress)
	equal(t, "a listed address", countryOf(located), "ES")
	equal(t, "another address", countryOf(n.visitor()), "(unknown)")
	equal(t, "the header beside the file", countryOf(located.with("CF-IPCountry", "NP")), "NP")

	writeCountries(t, path, "MX")
	eventually(t, "the new file is used", func() bool { return countryOf(located.with("CF-IPCountry", "XX")) == "MX" })
}

func TestCountryHeaderIsAcceptedOnlyFromATrustedProxy(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--country-header", "CF-IPCountry", "--trusted-proxies", "192.0.2.0/24")
	equal(t, "from anybody", countryOf(n.visitor().with("CF-IPCountry", "NP")), "(unknown)")

	n = startNode(t, "--country-header", "CF-IPCountry", "--trusted-proxies", "127.0.0.0/8")
	equal(t, "from a proxy", countryOf(n.visitor().with("cf-ipcountry", "np")), "NP")
	equal(t, "not a code", countryOf(n.visitor().with("CF-IPCountry", "Nepal")), "(unknown)")
}

func TestNoAddressAgentOrReferrerReachesTheDiskOrTheLog(t *testing.T) {
	t.Parallel()
	const (
		host = "news.example.org"
		v6   = "2001:db8:77aa:55bb::9"
	)
	secrets := []string{"private-path", "private-login", "PrivateApp", "private-contact", "rv:130.0"}
	for _, address := range []string{locatedAddress, v6} {
		packed := netip.MustParseAddr(address).AsSlice()
		secrets = append(secrets, address, string(packed[:min(8, len(packed))]))
	}
	n := startNode(t, "--trusted-proxies", "127.0.0.0/8")
	code := n.admin.create(nil).Code
	// search looks for the secrets in the log and in every file. The referrer's host is
	// stored on purpose, so finding it shows that the search has covered the clicks.
	search := func(place string) {
		t.Helper()
		all := []byte(n.stdout.String() + n.stderr.String())
		must(t, filepath.WalkDir(n.storage.dataDir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := os.ReadFile(path)
			all = slices.Concat(all, data)
			return err
		}))
		equal(t, place+" has the host", bytes.Contains(all, []byte(host)), true)
		for _, secret := range secrets {
			if bytes.Contains(all, []byte(secret)) {
				t.Errorf("%s has %q", place, secret)
			}
		}
	}

	release := n.storage.blockWrites()
	for _, visit := range []struct{ address, agent, referrer string }{
		{locatedAddress, linuxFirefox + " PrivateApp/1.0", "https://private-login@" + host + "/private-path"},
		{v6, linuxFirefox, "http://" + locatedAddress + "/private-path"},
		{v6, "SomeBot/1.0 (+https://private-contact.example/; " + locatedAddress + ")", ""},
	} {
		size := n.metric("atajo_spool_bytes")
		visitor := n.visitorFrom(visit.address).with("User-Agent", visit.agent).with("Referer", visit.referrer)
		visitor.get("/" + code).expect(302)
		eventually(t, "the click is spooled", func() bool { return n.metric("atajo_spool_bytes") > size })
	}
	n.kill()
	release()
	search("the spool") // This also covers Kafka, which receives the same bytes.

	n.start()
	n.admin.awaitClicks(code, 3)
	n.stop()
	search("the database")
}
