// Package share defines a share: a secret address at which anybody can read the statistics of one link or one tag.
package share

import (
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

const (
	// Path is the path of a share's page. The secret follows it.
	Path = "/-/shared/"
	// MaxPerOwner is how many shares a user or a team may have.
	MaxPerOwner = 1000
	// MaxNameLength is in characters.
	MaxNameLength = 100
)

// ErrNotFound means that a share does not exist, has ended, or is not the principal's to see.
var ErrNotFound = errs.NotFound("there is no such share; it may have expired or been revoked")

// Share is a share without its secret, of which only a hash is stored. It has either a LinkID or a Tag.
type Share struct {
	ID    int64
	Name  string       // the heading of its page; may be empty
	Owner auth.Account // of the link, or of the links with the tag

	LinkID int64
	Link   link.Ref // Its Domain is empty for the default one.
	Tag    string

	// Maker is the user or the team that made the share, with their present role and teams. It is anonymous if the
	// share was made on the command line.
	Maker     auth.Principal
	CreatedAt time.Time
	ExpiresAt time.Time // zero if it never expires
}

// IsOfTag reports whether the share shows a tag, and not one link.
func (s *Share) IsOfTag() bool { return s.Tag != "" }

// MayShowCode reports whether a share's page may show a link's code. Whoever knows the code of a private link can
// follow it, and whoever knows that of a one-time link can use it up.
func MayShowCode(l *link.Link) bool { return !l.Private() && !l.Opts().HasAccessControl() }
