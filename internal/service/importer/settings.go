package importer

import (
	"context"

	"atajo/internal/core/errs"
)

// Setting is something in a file that is not a link: a Domain, Block, Team, TeamMember, Suspension or Deactivation.
type Setting interface {
	addTo(ctx context.Context, im *Import) (warning string, err error)
	// noun names the kind of setting in a message.
	noun() string
}

// AddSetting stores a setting. Only an admin's import may. Anybody else gets the same error whatever is stored here.
func (im *Import) AddSetting(ctx context.Context, setting Setting) (warning string, err error) {
	if im.isRestricted {
		return "", errs.Forbidden("only an admin can import %s", setting.noun())
	}
	return setting.addTo(ctx, im)
}
