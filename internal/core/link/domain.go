package link

import (
	"fmt"
	"net/url"
	"strings"
)

// DefaultDomain is the ID of the domain that the base URL names.
const DefaultDomain int64 = 0

// Domain is a host name under which links are visited. Each domain has its own
// namespace of codes.
type Domain struct {
	ID int64
	// Name has the form that Target.Domain returns. The name of the default domain
	// comes from the base URL instead.
	Name string
	// RootURL is where a visit to "/" is sent. It may be empty. This URL and the next two may have placeholders.
	RootURL string
	// NotFoundURL is where a visit is sent instead of getting a 404. It may be empty.
	NotFoundURL string
	// UnknownPathURL takes the place of NotFoundURL for a path of several segments, unless it is empty. It may be
	// NoRedirect.
	UnknownPathURL string

	// Suggest says that a signed-in person who asks for an unknown name is shown similar links.
	Suggest bool

	// AppleAppSiteAssociation and AssetLinks are the files by which iOS and Android let an app open the domain's links.
	// Each is compact JSON, or empty.
	AppleAppSiteAssociation string
	AssetLinks              string
}

// Host returns the name of the domain without its port.
func (d Domain) Host() string {
	host, _ := splitPort(d.Name)
	return host
}

// BaseURL is the scheme and the name of the default domain.
type BaseURL struct {
	Scheme string
	Domain string // in the form that Target.Domain returns
}

// UnmarshalText parses an http or https URL that has no path, query or fragment.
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

// String returns the base URL without a trailing slash.
func (b BaseURL) String() string { return b.Scheme + "://" + b.Domain }

// Host returns the host of the base URL, without its port.
func (b BaseURL) Host() string {
	host, _ := splitPort(b.Domain)
	return host
}
