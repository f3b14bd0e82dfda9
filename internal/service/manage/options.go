package manage

import (
	"context"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// Limits on a link's options.
const (
	MaxMaxClicks      = 1_000_000_000_000
	MaxPasswordLength = 256 // in characters
)

// OptionFields are the Fields that make a link more than a plain redirect.
type OptionFields struct {
	StartsAt     *time.Time
	MaxClicks    *int64
	ExpiredURL   *string
	Password     *string
	ForwardQuery *bool
	Rules        *[]link.Rule
	Split        *[]link.Variant

	passwordHash *string // set by hashPassword, or by an import
}

// hashPassword is apart from applyOptions so that no transaction waits for it.
func (m *Manager) hashPassword(ctx context.Context, f *OptionFields) (err error) {
	if f.Password == nil {
		return nil
	}
	if f.passwordHash = new(""); *f.Password != "" {
		*f.passwordHash, err = m.hash(ctx, *f.Password)
	}
	return err
}

func (m *Manager) applyOptions(p *link.Policy, f OptionFields, l *link.Link) (err error) {
	o := l.Opts()
	set(&o.ForwardQuery, f.ForwardQuery)
	set(&o.PasswordHash, f.passwordHash)
	if f.StartsAt != nil {
		o.StartsAt = stored(*f.StartsAt)
	}
	if set(&o.MaxClicks, f.MaxClicks); o.MaxClicks < 0 || o.MaxClicks > MaxMaxClicks {
		return RefuseMaxClicks()
	}
	if f.ExpiredURL != nil {
		if o.ExpiredURL, err = m.optionalTarget(p, "expiredUrl", *f.ExpiredURL); err != nil {
			return err
		}
	}
	if f.Rules != nil {
		if o.Rules, err = m.cleanRules(p, *f.Rules); err != nil {
			return err
		}
	}
	if f.Split != nil {
		if o.Split, err = m.cleanSplit(p, *f.Split); err != nil {
			return err
		}
	}
	l.SetOptions(o)
	return nil
}

// RefuseMaxClicks is for doors too: in Fields a 0 means no limit, and that is
// not what somebody who asks for 0 clicks wants.
func RefuseMaxClicks() error {
	return errs.Invalid("maxClicks", "must be a whole number from 1 to %d; leave it empty for no limit", int64(MaxMaxClicks))
}

func set[T any](field, change *T) {
	if change != nil {
		*field = *change
	}
}
