package transfer

import (
	"context"
	"strconv"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/service/authz"
)

// These limit the exports and the imports on one node, so that one account leaves room for the others.
const (
	// maxExportsPerUser is well below the number of responses that a server streams at once.
	maxExportsPerUser = 3

	// A member runs one import at a time, and maxWaitingImportsPerMember more wait for their turn.
	maxWaitingImportsPerMember = 3
	// maxMemberImports is for all members together. Each import may hold MaxUploadBytes, and keep a core busy.
	maxMemberImports        = 3
	maxWaitingMemberImports = 32

	slotRetryAfter = 5 * time.Second
)

func slotKey(p auth.Principal) string { return strconv.FormatInt(p.Account.ID, 10) }

// acquireExportSlot takes one of the exports that a user may run at once, until release is called. Exports of links
// and of clicks count together.
func (s *Service) acquireExportSlot(ctx context.Context, p auth.Principal) (release func(), err error) {
	user := slotKey(p)
	if !s.exportSlots.Acquire(ctx, user) {
		return nil, errs.RateLimited(slotRetryAfter,
			"you have %d exports running, which is the limit for one user; wait for one to end", maxExportsPerUser)
	}
	return func() { s.exportSlots.Release(user) }, nil
}

// AcquireImportSlot waits until it is the principal's turn to import, which lasts until release is called. An admin
// does not wait. A handler calls it before Import, and before it loads a saved upload into memory.
func (s *Service) AcquireImportSlot(ctx context.Context, p auth.Principal) (release func(), err error) {
	if err := authz.Authorize(p, authz.ImportLinks); err != nil {
		return nil, err
	}
	if authz.Can(p, authz.ImportInstallation) {
		return func() {}, nil
	}

	const allMembers = ""
	member := slotKey(p)
	if !s.memberImportSlots.Acquire(ctx, member) {
		return nil, errs.RateLimited(slotRetryAfter, "you have too many imports under way; wait for one to end")
	}
	if !s.nodeImportSlots.Acquire(ctx, allMembers) {
		s.memberImportSlots.Release(member)
		return nil, errs.Unavailable("too many imports are under way; try again in a moment")
	}
	return func() {
		s.nodeImportSlots.Release(allMembers)
		s.memberImportSlots.Release(member)
	}, nil
}
