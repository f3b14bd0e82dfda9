package certificates

import "fmt"

// The type of an order's error is that of an ACME problem (RFC 8555, section 6.7) without its namespace, or else one of
// the first three below.
const (
	errorUnreachable = "unreachable" // the authority gave no answer
	errorUntrusted   = "untrusted"   // the certificate of the authority's own server is not trusted
	errorOther       = "other"

	errorDNS               = "dns"
	errorConnection        = "connection"
	errorUnauthorized      = "unauthorized"
	errorIncorrectResponse = "incorrectResponse"
	errorTLS               = "tls"
	errorCAA               = "caa"
	errorRateLimited       = "rateLimited"
	errorServerInternal    = "serverInternal"
	errorInvalidContact    = "invalidContact"
)

// explain returns Status.Problem and Status.Mend for an order that failed with the given type of error.
func explain(errorType, name string) (problem, mend string) {
	switch errorType {
	case errorDNS:
		return fmt.Sprintf("The certificate authority found no address for %s in DNS.", name),
			fmt.Sprintf("Add an A or AAAA record that points %s to this server.", name)
	case errorConnection:
		return fmt.Sprintf("The certificate authority could not connect to %s.", name),
			fmt.Sprintf("Point every A and AAAA record of %s to this server, "+
				"and open port 80 or 443 to the internet.", name)
	case errorUnauthorized, errorIncorrectResponse, errorTLS:
		return fmt.Sprintf("The certificate authority did not get this server's answer at %s.", name),
			fmt.Sprintf("Point every A and AAAA record of %s to this server. "+
				"A proxy in front of it must pass on /.well-known/acme-challenge/ on port 80.", name)
	case errorCAA:
		return fmt.Sprintf("A CAA record in DNS forbids this authority to issue certificates for %s.", name),
			"Add a CAA record that names the authority, such as 0 issue \"letsencrypt.org\", or remove the others."
	case errorRateLimited:
		return "The certificate authority has had too many orders or failures, and refuses more for now.",
			"Wait for the next attempt. An earlier retry would be refused too."
	case "rejectedIdentifier", "unsupportedIdentifier":
		return fmt.Sprintf("The certificate authority does not issue certificates for %s.", name),
			"Check the name's spelling, or use another authority with --acme-directory, or your own --tls-cert."
	case errorInvalidContact, "unsupportedContact":
		return "The certificate authority does not accept the address in --acme-email.",
			"Give --acme-email a real address, or leave it out."
	case "externalAccountRequired":
		return "The certificate authority serves only accounts that were registered with it beforehand.",
			"Use another authority with --acme-directory, or your own --tls-cert."
	case errorServerInternal:
		return "The certificate authority is out of order.", "Wait for the next attempt."
	case errorUnreachable:
		return "The certificate authority is out of reach.",
			"Check --acme-directory, and that this server may connect to the internet."
	case errorUntrusted:
		return "This server does not trust the certificate of the authority's own server.",
			"Give the authority's root certificate with --acme-ca, or install the system's CA certificates."
	default:
		return fmt.Sprintf("The order of a certificate for %s failed.", name),
			"Check the last error, and that --acme-directory is the URL of an ACME directory."
	}
}
