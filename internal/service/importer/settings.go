package importer

import (
	"context"

	"atajo/internal/core/errs"
)

// Setting is something in a file that is not a link: a Domain, BlockedHost, BlockedURL, Blocklist, Team, TeamMember,
// Suspension or Deactivation. Each is either a loneSetting or a singleBlock.
type Setting interface {
	// noun names the kind of setting in a message.
	noun() string
}

// loneSetting is a setting that is stored on its own.
type loneSetting interface {
	addTo(ctx context.Context, im *Import) (warning string, err error)
}

// AuthorizeSetting fails unless the import is an admin's. Anybody else gets the same error whatever is stored here.
func (im *Import) AuthorizeSetting(setting Setting) error {
	if im.isRestricted {
		return errs.Forbidden("only an admin can import %s", setting.noun())
	}
	return nil
}

// AddSettings stores up to BatchSize settings in order, and returns an outcome for each, which has only a warning or an
// error. After an error, some of them may have been stored.
func (im *Import) AddSettings(ctx context.Context, settings []Setting) ([]Outcome, error) {
	outcomes := make([]Outcome, len(settings))
	var pending blockBatch
	for i, setting := range settings {
		outcome := &outcomes[i]
		outcome.Err = im.AuthorizeSetting(setting)
		if outcome.Err != nil {
			continue
		}
		switch setting := setting.(type) {
		case singleBlock:
			outcome.Warning, outcome.Err = im.queueBlock(&pending, setting)
		case loneSetting:
			if err := im.storeBlocks(ctx, &pending); err != nil {
				return nil, err
			}
			outcome.Warning, outcome.Err = setting.addTo(ctx, im)
		}
		if outcome.Err != nil && !IsRecordError(outcome.Err) {
			return nil, outcome.Err
		}
	}
	return outcomes, im.storeBlocks(ctx, &pending)
}
