package link

import (
	"strings"

	"golang.org/x/net/idna"
)

// punycodePrefix begins each label of an international name in its ASCII form.
const punycodePrefix = "xn--"

// DisplayHost returns a Target.Host or a Domain.Name as people read it, with an
// international name in its own script. It keeps the ASCII form unless the other
// form, typed into a browser, would lead to the same host.
func DisplayHost(name string) string {
	if !strings.Contains(name, punycodePrefix) {
		return name
	}
	host, port := splitPort(name)
	decoded, err := idna.Punycode.ToUnicode(host)
	if err != nil {
		return name
	}
	parsed, err := ParseHost("", decoded)
	if err != nil || parsed.Host != host {
		return name
	}
	return decoded + port
}
