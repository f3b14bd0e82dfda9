package dashboard

import (
	"net/http"
	"net/netip"
	"strings"

	"atajo/internal/core/errs"
)

// A proxy that has authenticated a person names them in a header of each request. The dashboard gives that name an
// ordinary session, so that forms have a CSRF token, and accepts the session only together with the same name.

// proxyUser returns the name that a trusted proxy has sent with a request, or "". Only the connection's own peer
// counts, and never an address from X-Forwarded-For.
func (d *Dashboard) proxyUser(r *http.Request) (string, error) {
	// The public form at "/" gets no cookie, so each visit to it would begin another session.
	if d.AuthHeader == "" || !strings.HasPrefix(r.URL.Path, homePath) {
		return "", nil
	}
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // No network contains the zero address.
	values := r.Header.Values(d.AuthHeader)
	if len(values) == 0 || !d.TrustedProxies.Trusts(peer.Addr().Unmap().WithZone("")) {
		return "", nil
	}
	// A proxy that appends has passed on what the client wrote. Some join the values of a header with commas.
	if len(values) > 1 || strings.Contains(values[0], ",") {
		return "", errs.Forbidden("the header %s has more than one value, so none is believed; "+
			"the proxy must replace it, and not add to it", d.AuthHeader)
	}
	return values[0], nil
}

// signInByProxy begins a session for the person whom the proxy names, if it names one.
func (d *Dashboard) signInByProxy(r *request) error {
	name, err := d.proxyUser(r.http)
	if err != nil || name == "" {
		return err
	}
	// A form from another site comes without the cookie, and must not replace the session that the browser has.
	if isCrossSite := d.crossOrigin.Check(r.http) != nil; isCrossSite {
		return nil
	}
	if r.session != "" { // It has ended, or belongs to whoever used the browser before.
		if err := d.Sessions.SignOut(r.ctx, r.session); err != nil {
			return err
		}
	}
	session, err := d.SignOn.SignInByProxy(r.ctx, name)
	if err != nil {
		return err
	}
	return d.useSession(r, session)
}
