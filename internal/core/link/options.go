package link

import (
	"iter"
	"strings"
	"time"
	"unsafe"
)

// Options make a link more than a plain redirect. They are stored as JSON under
// these names, and like a Route they must not be changed once they are shared.
type Options struct {
	StartsAt     time.Time `json:"startsAt,omitzero"`
	MaxClicks    int64     `json:"maxClicks,omitzero"`
	UsedUp       bool      `json:"usedUp,omitzero"` // the store keeps this in step with its count
	ExpiredURL   string    `json:"expiredUrl,omitzero"`
	PasswordHash string    `json:"passwordHash,omitzero"`
	ForwardQuery bool      `json:"forwardQuery,omitzero"`
	Rules        []Rule    `json:"rules,omitempty"`
	Split        []Variant `json:"split,omitempty"`
}

// Opts returns a copy of the link's options, which is zero for a plain link.
func (r *Route) Opts() Options {
	if r.Options == nil {
		return Options{}
	}
	return *r.Options
}

// SetOptions replaces the link's options. With none set, the link is plain again.
func (r *Route) SetOptions(o Options) {
	r.Options = &o
	if o.StartsAt.IsZero() && o.MaxClicks == 0 && o.ExpiredURL == "" && o.PasswordHash == "" && !o.ForwardQuery && !o.HasRulesOrSplit() {
		r.Options = nil
	}
}

// HasRulesOrSplit reports whether the target depends on the visitor.
func (o Options) HasRulesOrSplit() bool { return len(o.Rules)+len(o.Split) > 0 }

// HasAccessControl reports whether only those who get through may learn the target.
func (o Options) HasAccessControl() bool { return o.MaxClicks > 0 || o.PasswordHash != "" }

func (o *Options) size() int {
	const header = int(unsafe.Sizeof(""))
	size := int(unsafe.Sizeof(*o)) + len(o.ExpiredURL) + len(o.PasswordHash)
	for _, rule := range o.Rules {
		values := len(rule.If.Country) + len(rule.If.Language) + len(rule.If.Device) + len(rule.If.System)
		size += int(unsafe.Sizeof(rule)) + len(rule.URL) + 2*header*values
	}
	for _, side := range o.Split {
		size += int(unsafe.Sizeof(side)) + len(side.URL)
	}
	return size
}

// Targets yields the link's URL, and then those of its rules and its split. One may come twice.
func (r *Route) Targets() iter.Seq[string] {
	return func(yield func(string) bool) {
		more := yield(r.URL)
		if r.Options == nil {
			return
		}
		for _, rule := range r.Options.Rules {
			more = more && yield(rule.URL)
		}
		for _, side := range r.Options.Split {
			more = more && yield(side.URL)
		}
	}
}

// AppendWithQuery appends a target with a visit's query spliced in before its
// fragment. Neither is parsed, so order, repeats and escapes stay as they were.
func AppendWithQuery(dst []byte, target, query string) []byte {
	end := strings.IndexByte(target, '#')
	if end < 0 {
		end = len(target)
	}
	dst = append(dst, target[:end]...)
	switch mark := strings.IndexByte(target[:end], '?'); {
	case query == "":
	case mark < 0:
		dst = append(dst, '?')
	case mark < end-1 && target[end-1] != '&':
		dst = append(dst, '&')
	}
	for i := range len(query) {
		if c := query[i]; c <= ' ' || c > '~' || c == '#' { // no browser sends these bare
			dst = appendEscaped(dst, c)
		} else {
			dst = append(dst, c)
		}
	}
	return append(dst, target[end:]...)
}
