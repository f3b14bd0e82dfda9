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

// locatedAddress only ever appears in a header.
const locatedAddress = "203.0.113.77"

// writeCountries replaces the file at path with one that knows only locatedAddress.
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

// countryOf visits a new link as a person, and returns the country that it counts.
func countryOf(visitor client) string {
	n := visitor.node
	n.t.Helper()
	code := n.admin.create(nil).Code
	visitor.with("User-Agent", linuxFirefox).get("/" + code).is(302)
	n.admin.awaitClicks(code, 1)
	return n.admin.fullStats(code).Countries[0].Name
}

func TestCountriesComeFromTheFileAsItIsReplaced(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "countries.mmdb")
	writeCountries(t, path, "ES")
	n := start(t, "--geoip", path, "--trusted-proxies", "127.0.0.0/8", "--country-header", "CF-IPCountry")
	located := n.visitor().with("X-Forwarded-For", locatedAddress)
	equal(t, "a listed address", countryOf(located), "ES")
	equal(t, "another address", countryOf(n.visitor()), "(unknown)")
	equal(t, "the header beside the file", countryOf(located.with("CF-IPCountry", "NP")), "NP")

	writeCountries(t, path, "MX")
	eventually(t, "the new file is used", func() bool { return countryOf(located.with("CF-IPCountry", "XX")) == "MX" })
}

func TestCountryHeaderIsBelievedOnlyFromATrustedProxy(t *testing.T) {
	t.Parallel()
	n := start(t, "--country-header", "CF-IPCountry", "--trusted-proxies", "192.0.2.0/24")
	equal(t, "from anybody", countryOf(n.visitor().with("CF-IPCountry", "NP")), "(unknown)")

	n = start(t, "--country-header", "CF-IPCountry", "--trusted-proxies", "127.0.0.0/8")
	equal(t, "from a proxy", countryOf(n.visitor().with("cf-ipcountry", "np")), "NP")
	equal(t, "not a code", countryOf(n.visitor().with("CF-IPCountry", "Nepal")), "(unknown)")
}

func TestNoAddressAgentOrReferrerReachesTheDiskOrTheLog(t *testing.T) {
	t.Parallel()
	const host, v6 = "news.example.org", "2001:db8:77aa:55bb::9"
	secrets := []string{"private-path", "private-login", "PrivateApp", "private-contact", "rv:130.0"}
	for _, address := range []string{locatedAddress, v6} {
		packed := netip.MustParseAddr(address).AsSlice()
		secrets = append(secrets, address, string(packed[:min(8, len(packed))]))
	}
	n := start(t, "--trusted-proxies", "127.0.0.0/8")
	code := n.admin.create(nil).Code
	// The host proves that the search has come across the clicks.
	search := func(place string) {
		t.Helper()
		all := []byte(n.stdout.String() + n.stderr.String())
		must(t, filepath.WalkDir(n.storage.data, func(path string, entry fs.DirEntry, err error) error {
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
	for _, visit := range [][3]string{
		{locatedAddress, linuxFirefox + " PrivateApp/1.0", "https://private-login@" + host + "/private-path"},
		{v6, linuxFirefox, "http://" + locatedAddress + "/private-path"},
		{v6, "SomeBot/1.0 (+https://private-contact.example/; " + locatedAddress + ")", ""},
	} {
		size := n.metric("atajo_spool_bytes")
		n.visitor().with("X-Forwarded-For", visit[0]).with("User-Agent", visit[1]).with("Referer", visit[2]).get("/" + code).is(302)
		eventually(t, "the click is spooled", func() bool { return n.metric("atajo_spool_bytes") > size })
	}
	n.kill()
	release()
	search("the spool") // Kafka gets these same bytes.

	n.start()
	n.admin.awaitClicks(code, 3)
	n.stop()
	search("the database")
}
