package certificates

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// DefaultDirectory is the URL of Let's Encrypt's ACME directory.
const DefaultDirectory = "https://acme-v02.api.letsencrypt.org/directory"

const (
	wwwPrefix = "www."
	// pemCertificate is the type of a PEM block that holds a certificate.
	pemCertificate = "CERTIFICATE"
)

// CheckName returns an error that says why the authority with the given directory issues no certificate for a host, or
// nil if it may. Only Let's Encrypt is known to refuse private names: another authority may be the operator's own.
func CheckName(directory, host string) error {
	_, err := netip.ParseAddr(strings.Trim(host, "[]"))
	lastDot := strings.LastIndexByte(host, '.')
	privateSuffixes := []string{"arpa", "example", "internal", "invalid", "local", "localhost", "test"}
	switch {
	case err == nil:
		return errors.New("it is an IP address")
	case lastDot < 0:
		return errors.New("it has no dot")
	case strings.Contains(host, "_"):
		return errors.New("it has an underscore")
	case strings.Contains(directory, ".api.letsencrypt.org") && slices.Contains(privateSuffixes, host[lastDot+1:]):
		return fmt.Errorf("names that end in %s are not public", host[lastDot:])
	default:
		return nil
	}
}

// hostSet holds the names of the domains of one policy, without their ports.
type hostSet struct {
	policy *link.Policy
	names  map[string]bool
}

// domainHosts returns the names of the current domains without their ports. The caller must not change the set.
func (s *Service) domainHosts() map[string]bool {
	policy := s.caches.Policy()
	hosts := s.hosts.Load()
	if hosts == nil || hosts.policy != policy {
		hosts = &hostSet{policy: policy, names: hostsOf(s.domains.All())}
		s.hosts.Store(hosts)
	}
	return hosts.names
}

// isKnown reports whether a name is a domain's, or the www. of one that an authority may issue for. It does no I/O.
func (s *Service) isKnown(name string) bool {
	hosts := s.domainHosts()
	bare := strings.TrimPrefix(name, wwwPrefix)
	return hosts[name] || hosts[bare] && CheckName("", bare) == nil
}

// hostsOf returns the set of the domains' names without their ports.
func hostsOf(domains []link.Domain) map[string]bool {
	hosts := make(map[string]bool, len(domains))
	for _, d := range domains {
		hosts[d.Host()] = true
	}
	return hosts
}

// sources decides where the certificate for a name comes from. The operator's file goes before ACME.
type sources struct {
	directory string            // empty if ACME is off
	file      *x509.Certificate // nil if there is none
}

func parseSources(settings sqldb.TLSSettings) (sources, error) {
	block, _ := pem.Decode([]byte(settings.FileCertificate))
	if block == nil {
		return sources{directory: settings.ACMEDirectory}, nil
	}
	file, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return sources{}, fmt.Errorf("read the saved --tls-cert: %w", err)
	}
	return sources{directory: settings.ACMEDirectory, file: file}, nil
}

// settings is the inverse of parseSources.
func (s sources) settings() sqldb.TLSSettings {
	settings := sqldb.TLSSettings{ACMEDirectory: s.directory}
	if s.file != nil {
		settings.FileCertificate = string(pem.EncodeToMemory(&pem.Block{Type: pemCertificate, Bytes: s.file.Raw}))
	}
	return settings
}

func (s sources) usesFile(name string) bool {
	return s.file != nil && s.file.VerifyHostname(name) == nil
}

func (s sources) usesACME(name string) bool {
	return s.directory != "" && !s.usesFile(name) && CheckName(s.directory, name) == nil
}
