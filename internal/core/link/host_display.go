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

// DisplayHostWithASCII is DisplayHost followed by the ASCII form, if that differs.
// Letters of different scripts can look the same, and the ASCII form tells them apart.
func DisplayHostWithASCII(name string) string {
	display := DisplayHost(name)
	if display == name {
		return name
	}
	return display + " (" + name + ")"
}
