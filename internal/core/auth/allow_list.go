package auth

import (
	"fmt"
	"slices"
	"strings"
)

// Claims are what an OpenID provider says about the person who has signed in there.
type Claims struct {
	Identity      ExternalIdentity
	Nonce         string // of the ID token, and so of one sign-in
	Username      string
	Email         string
	EmailVerified bool
	Groups        []string
}

// AllowList names the people who may sign in by OpenID Connect. The zero value admits nobody.
type AllowList struct {
	domains   []string // in lower case
	addresses []string // in lower case
	groups    []string
}

// UnmarshalText appends the entries of a list that is separated by commas. An entry is an e-mail address, a domain, or
// "group:" and a group's name. The prefix may be left out if the name has neither a dot nor an "@". No entry is ever
// of two kinds, because at some providers anybody can create a group and name it after a domain.
func (l *AllowList) UnmarshalText(text []byte) error {
	for entry := range strings.SplitSeq(string(text), ",") {
		if err := l.add(strings.TrimSpace(entry)); err != nil {
			return err
		}
	}
	return nil
}

func (l *AllowList) add(entry string) error {
	group, isGroup := strings.CutPrefix(entry, "group:")
	local, domain, hasAt := strings.Cut(lowerASCII(entry), "@")
	if !hasAt {
		local, domain = "", local
	}
	switch {
	case group == "":
		return fmt.Errorf("%q names nobody; write example.com, ana@example.com or group:staff", entry)
	case !isGroup && strings.Contains(entry, "*"):
		return fmt.Errorf("%q has a wildcard, which is not supported; list each domain or group", entry)
	case isGroup || !strings.ContainsAny(entry, ".@"):
		l.groups = append(l.groups, group)
	case strings.ContainsAny(local, " :") || !isDomainName(domain):
		return fmt.Errorf("%q is not a domain or an address; "+
			"separate entries by commas, and write a group as group:NAME", entry)
	case local == "":
		l.domains = append(l.domains, domain)
	default:
		l.addresses = append(l.addresses, local+"@"+domain)
	}
	return nil
}

func isDomainName(name string) bool {
	return !strings.ContainsAny(name, "@ /:") && !slices.Contains(strings.Split(name, "."), "")
}

// IsEmpty reports whether the list has no entry.
func (l AllowList) IsEmpty() bool { return len(l.domains)+len(l.addresses)+len(l.groups) == 0 }

// HasGroups reports whether an entry is a group.
func (l AllowList) HasGroups() bool { return len(l.groups) > 0 }

// Admits reports whether the list has one of a person's groups, or their e-mail address if that is verified.
func (l AllowList) Admits(claims Claims) bool {
	isListed := func(group string) bool { return slices.Contains(l.groups, group) }
	return slices.ContainsFunc(claims.Groups, isListed) || (claims.EmailVerified && l.HasEmail(claims.Email))
}

// HasEmail reports whether the list has an address or its whole domain, in any letter case.
func (l AllowList) HasEmail(email string) bool {
	email = lowerASCII(email)
	local, domain, _ := strings.Cut(email, "@")
	return local != "" && (slices.Contains(l.domains, domain) || slices.Contains(l.addresses, email))
}

// lowerASCII leaves other letters alone. Unicode's rules would turn the Kelvin sign into "k", and so make an address
// equal to a different one.
func lowerASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, text)
}
