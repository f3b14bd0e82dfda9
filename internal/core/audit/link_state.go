package audit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"atajo/internal/core/link"
)

// Version is one entry of a link's history.
type Version struct {
	Number     int64
	At         time.Time
	Actor      Actor // has only a name in version 1
	Changes    Changes
	RevertedTo int64 // the earlier version that this one has put back, or 0
}

// FirstVersion returns version 1 of a link, given its state then. Its changes are the fields that were set, each from
// null.
func FirstVersion(l *link.Link, first LinkState) Version {
	changes := Diff(LinkState{}.Fields(), first.Fields())
	for name, change := range changes {
		changes[name] = Change{From: encode(nil), To: change.To}
	}
	creator := Actor{Name: cmp.Or(l.CreatedBy, AnonymousActor)}
	return Version{Number: 1, At: l.CreatedAt, Actor: creator, Changes: changes}
}

// LinkState is everything about a link that an edit can change, as it was in one version. Of a password it knows only
// whether there was one.
type LinkState struct {
	URL          string
	Title        string
	Tags         []string
	Owner        string
	ExpiresAt    time.Time
	DeleteAt     time.Time
	ExternalID   string
	Disabled     bool
	Locked       bool
	StartsAt     time.Time
	MaxClicks    int64
	ExpiredURL   string
	HasPassword  bool
	ForwardQuery bool
	Confirm      bool
	UTM          link.UTM
	Rules        []link.Rule
	Split        []link.Variant

	ForwardPath    bool
	RedirectStatus int
}

// StateOf returns the state of a link's present version.
func StateOf(l *link.Link) LinkState {
	options := l.Opts()
	return LinkState{
		URL:          l.URL,
		Title:        l.Title,
		Tags:         l.Tags,
		Owner:        l.OwnerName,
		ExpiresAt:    l.ExpiresAt,
		DeleteAt:     options.DeleteAt,
		ExternalID:   l.ExternalID,
		Disabled:     l.Disabled,
		Locked:       l.Locked,
		StartsAt:     options.StartsAt,
		MaxClicks:    options.MaxClicks,
		ExpiredURL:   options.ExpiredURL,
		HasPassword:  options.PasswordHash != "",
		ForwardQuery: options.ForwardQuery,
		Confirm:      options.Confirm,
		UTM:          options.UTM,
		Rules:        options.Rules,
		Split:        options.Split,

		ForwardPath:    options.ForwardPath,
		RedirectStatus: options.EffectiveRedirectStatus(),
	}
}

// Fields returns the state as the API shows it.
func (s LinkState) Fields() Fields {
	return Fields{
		"url":          s.URL,
		"title":        s.Title,
		"tags":         append([]string{}, s.Tags...),
		"owner":        OrNull(s.Owner),
		"expiresAt":    OrNull(s.ExpiresAt),
		"deleteAt":     OrNull(s.DeleteAt),
		"externalId":   OrNull(s.ExternalID),
		"disabled":     s.Disabled,
		"locked":       s.Locked,
		"startsAt":     OrNull(s.StartsAt),
		"maxClicks":    OrNull(s.MaxClicks),
		"expiredUrl":   OrNull(s.ExpiredURL),
		"hasPassword":  s.HasPassword,
		"forwardQuery": s.ForwardQuery,
		"confirm":      s.Confirm,
		"utm":          OrNull(s.UTM),
		"rules":        append([]link.Rule{}, s.Rules...),
		"split":        append([]link.Variant{}, s.Split...),

		"forwardPath":    s.ForwardPath,
		"redirectStatus": cmp.Or(s.RedirectStatus, link.Found),
	}
}

// Undo returns the state with each changed field set to its value before the change.
func (s LinkState) Undo(changes Changes) (LinkState, error) {
	setters := map[string]func(json.RawMessage) error{
		"url":          setter(&s.URL),
		"title":        setter(&s.Title),
		"tags":         setter(&s.Tags),
		"owner":        setter(&s.Owner),
		"expiresAt":    setter(&s.ExpiresAt),
		"deleteAt":     setter(&s.DeleteAt),
		"externalId":   setter(&s.ExternalID),
		"disabled":     setter(&s.Disabled),
		"locked":       setter(&s.Locked),
		"startsAt":     setter(&s.StartsAt),
		"maxClicks":    setter(&s.MaxClicks),
		"expiredUrl":   setter(&s.ExpiredURL),
		"hasPassword":  setter(&s.HasPassword),
		"forwardQuery": setter(&s.ForwardQuery),
		"confirm":      setter(&s.Confirm),
		"utm":          setter(&s.UTM),
		"rules":        setter(&s.Rules),
		"split":        setter(&s.Split),

		"forwardPath":    setter(&s.ForwardPath),
		"redirectStatus": setter(&s.RedirectStatus),
	}
	for name, change := range changes {
		set, isKnown := setters[name]
		if !isKnown {
			return LinkState{}, fmt.Errorf("undo a change to the unknown field %q", name)
		}
		if err := set(change.From); err != nil {
			return LinkState{}, fmt.Errorf("undo a change to %s: %w", name, err)
		}
	}
	return s, nil
}

// setter returns a function that replaces a field with a JSON value. Decoding straight into the field would ignore a
// null, and would write into a slice that other states share.
func setter[T any](field *T) func(json.RawMessage) error {
	return func(encoded json.RawMessage) error {
		var value T
		err := json.Unmarshal(encoded, &value)
		*field = value
		return err
	}
}
