package blocks

import (
	"errors"
	"net/netip"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// parseLine calls add for each block on a line of a blocklist. A line has a host, a URL, or an IP address followed by
// hosts, as in a hosts file. The good hosts of a line are added even if it has a bad one.
func parseLine(line string, add func(link.Block)) error {
	if isElementHidingRule(line) {
		return errs.Invalid("", "%.80q is a rule of an ad blocker, and not a host", line)
	}
	line = strings.TrimFunc(withoutComment(line), isPadding)
	if line == "" {
		return nil
	}
	if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
		return errors.New("the line is not UTF-8 text; unpack the file, or save it as UTF-8")
	}

	words := strings.Fields(line)
	if len(words) > 1 && isAddress(words[0]) {
		return parseHostNames(words[1:], add)
	}
	if len(words) > 1 && !isURLWithSpaces(words) {
		return errs.Invalid("", "%.80q is neither one host or URL, nor an IP address followed by hosts", line)
	}
	if !strings.Contains(line, "/") && !strings.Contains(line, "?") {
		return parseHostName(line, add)
	}
	block, err := link.ParseBlockedURL("", line)
	if err == nil {
		add(block)
	}
	return err
}

// isElementHidingRule reports whether a line is like "example.com##.banner", which names an innocent host.
func isElementHidingRule(line string) bool {
	hosts, rule, _ := strings.Cut(line, "#")
	isRule := strings.HasPrefix(strings.TrimLeft(rule, "@?$%"), "#")
	return isRule && strings.Contains(hosts, ".") && !strings.ContainsAny(hosts, " \t/")
}

// withoutComment cuts off a comment. In a URL, a "#" starts one only after a space, and otherwise starts the fragment.
func withoutComment(line string) string {
	line = strings.TrimLeftFunc(line, isPadding)
	if strings.HasPrefix(line, "!") || strings.HasPrefix(line, ";") {
		return ""
	}
	for i := range len(line) {
		followsSpace := i > 0 && (line[i-1] == ' ' || line[i-1] == '\t')
		if (line[i] == ';' && followsSpace) || (line[i] == '#' && (followsSpace || !strings.Contains(line[:i], "/"))) {
			return line[:i]
		}
	}
	return line
}

// isPadding reports whether a character may stand around an entry. Files that were joined have byte-order marks inside,
// and a spreadsheet may quote its cells.
func isPadding(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '"' }

// isURLWithSpaces reports whether several words are one URL whose spaces were not escaped.
func isURLWithSpaces(words []string) bool {
	_, afterScheme, _ := strings.Cut(words[0], "://")
	return strings.Contains(afterScheme, "/") && !strings.Contains(words[1], "://")
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

// isPublicSuffix reports whether a host in its stored form is a name such as "com" or "github.io".
func isPublicSuffix(host string) bool {
	suffix, _ := publicsuffix.PublicSuffix(host)
	return suffix == host && !isAddress(strings.Trim(host, "[]"))
}

// parseHostNames parses what follows the address in a line of a hosts file, and returns the first error.
func parseHostNames(names []string, add func(link.Block)) error {
	var firstErr error
	for _, name := range names {
		err := parseHostName(name, add)
		if firstErr == nil {
			firstErr = err
		}
	}
	return firstErr
}

func parseHostName(name string, add func(link.Block)) error {
	if isLocalName(name) {
		return nil
	}
	if strings.Count(name, ":") > 1 && isAddress(name) {
		name = "[" + name + "]"
	}
	block, err := link.ParseBlockedHost("", name)
	if err != nil {
		return err
	}
	// A browser reads a number as an IPv4 address, but in a list it is a count or a date.
	host := string(block)
	if isAddress(host) && strings.Count(name, ".") < strings.Count(host, ".") {
		return errs.Invalid("", "%.80q is not a host name", name)
	}
	// One stray word or cut-off line must not stop the links to all sites under "com" or "github.io".
	isSingleLabel := !strings.ContainsAny(host, ".:")
	if isSingleLabel || isPublicSuffix(host) {
		return errs.Invalid("", "%.80q is not one site, and would block every name that ends in it; "+
			"if you mean that, add a single block", name)
	}
	add(block)
	return nil
}

// isLocalName reports whether a name is one that hosts files define for the machine itself.
func isLocalName(name string) bool {
	switch strings.ToLower(name) {
	case "localhost", "localhost.localdomain", "localhost4", "localhost4.localdomain4", "localhost6",
		"localhost6.localdomain6", "local", "broadcasthost", "0.0.0.0",
		"ip6-localhost", "ip6-loopback", "ip6-localnet", "ip6-mcastprefix", "ip6-allnodes", "ip6-allrouters",
		"ip6-allhosts":
		return true
	default:
		return false
	}
}
