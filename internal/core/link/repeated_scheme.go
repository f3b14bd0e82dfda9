package link

import (
	"cmp"
	"strconv"
	"strings"

	"atajo/internal/core/errs"
)

// CheckRepeatedScheme rejects a URL that has a second scheme in the place of its
// host, such as "https://https://example.com". That comes from pasting an address
// after a typed "https://". ParseTarget accepts most such URLs, as a browser does,
// but they lead to a host named "https". Any error is an Invalid error for the
// given field.
func CheckRepeatedScheme(field, raw string) error {
	scheme, rest, ok := cutScheme(strings.TrimSpace(raw))
	if !ok {
		return nil
	}
	repeated := false
	for {
		nextScheme, nextRest, found := cutMisplacedScheme(rest)
		if !found {
			break
		}
		repeated = true
		scheme = cmp.Or(nextScheme, scheme)
		rest = nextRest
	}
	if !repeated {
		return nil
	}

	const cause = "has a second scheme where its host should be"
	authority, _ := findAuthority(rest)
	if authority == "" || strings.Contains(authority, "@") { // The text before an @ may be a password.
		return errs.Invalid(field, cause+"; give a URL such as https://example.com/page")
	}
	return errs.Invalid(field, cause+"; did you mean %q?", excerpt(scheme+rest))
}

// cutMisplacedScheme takes what follows the "//" of a URL, and cuts off a scheme
// that stands in the place of the host. scheme is "http://" or "https://", or ""
// for any other.
func cutMisplacedScheme(afterScheme string) (scheme, rest string, found bool) {
	text := strings.TrimLeft(afterScheme, `/\ `)
	authority, _ := findAuthority(text)
	name, port, _ := strings.Cut(authority, ":")
	afterName := text[len(name):]
	rest = strings.TrimLeft(afterName, `:/\`)

	name = strings.ToLower(name)
	beginsAnotherURL := strings.HasPrefix(afterName, "://") && startsWithHostName(rest)
	switch {
	case name == "http" || name == "https":
		// With a port, this is the name of a machine, as in "http://http:8080".
		_, err := strconv.ParseUint(port, 10, 16)
		return name + "://", rest, err != nil
	case !beginsAnotherURL:
		return "", "", false
	case strings.HasSuffix(name, "https"): // as in "https://www.https://example.com"
		return "https://", rest, true
	case strings.HasSuffix(name, "http"):
		return "http://", rest, true
	default: // as in "https://htps://example.com"
		return "", rest, !strings.Contains(name, ".")
	}
}
