package e2e

import (
	"bytes"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"
)

// locatedAddress is the address that the GeoIP file knows. It is only ever sent in a header.
const locatedAddress = "203.0.113.77"

// writeGeoIP atomically replaces the GeoIP file at path with one that knows only
// the network of locatedAddress.
func writeGeoIP(t *testing.T, path string, country, city mmdbtype.String) {
	t.Helper()
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: "Test", IncludeReservedNetworks: true})
	must(t, err)
	_, network, err := net.ParseCIDR(locatedAddress + "/24")
	must(t, err)
	must(t, tree.Insert(network, mmdbtype.Map{
		"country": mmdbtype.Map{"iso_code": country},
		"city":    mmdbtype.Map{"names": mmdbtype.Map{"en": city}},
	}))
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
	writeGeoIP(t, path, "ES", "Madrid")
	n := startNode(t, "--geoip", path, "--trusted-proxies", "127.0.0.0/8", "--country-header", "CF-IPCountry")
	located := n.visitorFrom(locatedAddress)
	equal(t, "a listed address", countryOf(located), "ES")
	equal(t, "another address", countryOf(n.visitor()), "(unknown)")
	equal(t, "the header beside the file", countryOf(located.with("CF-IPCountry", "NP")), "NP")

	writeGeoIP(t, path, "MX", "Puebla")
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
