package link

import (
	"iter"
	"time"
	"unsafe"
)

// Options are the settings that make a link more than a plain redirect. They are
// stored as JSON under the names in the tags. Like a Route, they must not be
// modified once they are shared.
type Options struct {
	// StartsAt is the time before which the link does not redirect.
	StartsAt time.Time `json:"startsAt,omitzero"`
	// DeleteAt is the time at which the link is deleted, unless it is locked.
	DeleteAt time.Time `json:"deleteAt,omitzero"`
	// MaxClicks is how often the link may be followed, or 0 for no limit.
	MaxClicks int64 `json:"maxClicks,omitzero"`
	// Exhausted is true once MaxClicks has been reached. The store sets it from its
	// count of the clicks.
	Exhausted bool `json:"usedUp,omitzero"`
	// ExpiredURL is where visits go once the link is expired or used up.
	ExpiredURL string `json:"expiredUrl,omitzero"`
	// PasswordHash is the hash of the password that a visitor must enter.
	PasswordHash string `json:"passwordHash,omitzero"`
	// ForwardQuery adds the query string of a visit to the target.
	ForwardQuery bool `json:"forwardQuery,omitzero"`
	// ForwardPath lets a visit add a path after the code, which goes to the target.
	ForwardPath bool `json:"forwardPath,omitzero"`
	// RedirectStatus is 301, 307 or 308, or 0 for the default of 302.
	RedirectStatus int `json:"redirectStatus,omitzero"`
	// Confirm makes a GET show a page with a button, and only the POST that the
	// button sends a visit. Mail scanners open links, but do not submit forms.
	Confirm bool `json:"confirm,omitzero"`
	// UTM is added to whichever target a visit gets, but not to ExpiredURL.
	UTM UTM `json:"utm,omitzero"`
	// Rules and Split choose a target for each visitor. See Route.TargetFor.
	Rules []Rule    `json:"rules,omitempty"`
	Split []Variant `json:"split,omitempty"`
}

// HasRulesOrSplit reports whether the target depends on the visitor.
func (o Options) HasRulesOrSplit() bool { return len(o.Rules)+len(o.Split) > 0 }

// HasAccessControl reports whether the link has a click limit, a password or a
// confirmation page. The target of such a link may be revealed only to visitors
// who pass those checks.
func (o Options) HasAccessControl() bool { return o.MaxClicks > 0 || o.HasForm() }

// HasForm reports whether a visitor must submit a form to be redirected.
func (o Options) HasForm() bool { return o.PasswordHash != "" || o.Confirm }

// AppendLocation appends to dst the address to which a visit is redirected, given
// the target that it gets and its query string. It adds UTM, and the query if
// ForwardQuery is set. A UTM parameter in a forwarded query wins over the link's.
func (o Options) AppendLocation(dst []byte, target, visitQuery string) []byte {
	if !o.ForwardQuery {
		visitQuery = ""
	}
	return o.UTM.appendTarget(dst, target, visitQuery)
}

// isEmpty reports whether no option is set. It ignores Exhausted, which has no
// meaning without MaxClicks.
func (o *Options) isEmpty() bool {
	return o.StartsAt.IsZero() &&
		o.DeleteAt.IsZero() &&
		o.MaxClicks == 0 &&
		o.ExpiredURL == "" &&
		o.PasswordHash == "" &&
		!o.ForwardQuery &&
		!o.ForwardPath &&
		o.RedirectStatus == 0 &&
		!o.Confirm &&
		o.UTM.IsZero() &&
		!o.HasRulesOrSplit()
}

// size estimates how many bytes of memory the options take.
func (o *Options) size() int {
	// The values of conditions are short, so each is taken to need a string header
	// and as much again for its text.
	const bytesPerValue = 2 * int(unsafe.Sizeof(""))

	size := int(unsafe.Sizeof(*o)) + len(o.ExpiredURL) + len(o.PasswordHash) + o.UTM.textLength()
	for _, rule := range o.Rules {
		values := len(rule.If.Country) + len(rule.If.Language) + len(rule.If.Device) + len(rule.If.System)
		size += int(unsafe.Sizeof(rule)) + len(rule.URL) + bytesPerValue*values
	}
	for _, variant := range o.Split {
		size += int(unsafe.Sizeof(variant)) + len(variant.URL)
	}
	return size
}

// Opts returns a shallow copy of the link's options, or the zero Options if it
// has none. It saves callers from checking r.Options for nil.
func (r *Route) Opts() Options {
	if r.Options == nil {
		return Options{}
	}
	return *r.Options
}

// SetOptions replaces the link's options. If o has no option set, r.Options
// becomes nil.
func (r *Route) SetOptions(o Options) {
	if o.isEmpty() {
		r.Options = nil
		return
	}
	r.Options = &o
}

// Targets yields the link's URL, and then the URLs of its rules and its split.
// The same URL may occur more than once. Options.ExpiredURL is not included.
func (r *Route) Targets() iter.Seq[string] {
	return func(yield func(string) bool) {
		if !yield(r.URL) || r.Options == nil {
			return
		}
		for _, rule := range r.Options.Rules {
			if !yield(rule.URL) {
				return
			}
		}
		for _, variant := range r.Options.Split {
			if !yield(variant.URL) {
				return
			}
		}
	}
}
