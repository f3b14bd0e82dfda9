package link

import "cmp"

// The HTTP statuses with which a link may redirect.
const (
	MovedPermanently  = 301
	Found             = 302 // the default
	TemporaryRedirect = 307
	PermanentRedirect = 308
)

// IsRedirectStatus reports whether a link may redirect with an HTTP status.
func IsRedirectStatus(status int) bool {
	return status == Found || status == MovedPermanently || keepsMethod(status)
}

// EffectiveRedirectStatus returns RedirectStatus, or the default if that is not set.
func (o Options) EffectiveRedirectStatus() int { return cmp.Or(o.RedirectStatus, Found) }

// KeepsMethod reports whether the link's status makes a client repeat its request,
// with the method and the body, at the target.
func (o Options) KeepsMethod() bool { return keepsMethod(o.RedirectStatus) }

func keepsMethod(status int) bool { return status == TemporaryRedirect || status == PermanentRedirect }
