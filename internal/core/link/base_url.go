package link

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

// BaseURL is the scheme and the name of the default domain.
type BaseURL struct {
	Scheme string
	Domain string // in the form of Target.Domain
}

// UnmarshalText reads a URL that has no path.
func (b *BaseURL) UnmarshalText(text []byte) error {
	target, err := ParseTarget("", string(text))
	if err != nil {
		return err
	}
	u, err := url.Parse(target.URL)
	if err != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		return fmt.Errorf("%q must end after the host, as in https://go.example.com", text)
	}
	*b = BaseURL{Scheme: u.Scheme, Domain: target.Domain()}
	return nil
}

func (b BaseURL) String() string { return b.Scheme + "://" + b.Domain }

// Domain returns the host, with the port unless it is 80 or 443. A site on one
// of those two usually answers on the other as well.
func (t Target) Domain() string {
	if t.Port == 80 || t.Port == 443 {
		return t.Host
	}
	return t.Host + ":" + strconv.Itoa(t.Port)
}
