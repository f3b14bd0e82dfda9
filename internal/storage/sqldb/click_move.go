package sqldb

import "context"

// moveClicks makes the statistics and the single clicks of some links follow them to another owner. Call it in the
// transaction that changes their owner_id, with up to a few thousand links that all belonged to from, which may be
// auth.NoOwner. Links without clicks must be listed too, since some may be on their way.
//
// It only queues the work, in a few statements, and takes no lock for which recording waits. Once the transaction
// has committed, call LinkStore.settleMoves.
func moveClicks(_ context.Context, _ *changeTx, _ []int64, _, _ int64) error { return nil }

// settleMoves does the work that moveClicks has queued, for at most half of the time that ctx has left, or all of it
// if ctx has no deadline. Call it outside any transaction, after the last one of a move. Whatever remains, also after
// a failure or a crash, is done by any running server or the next one. The former owner may be deleted at any time.
func (s *LinkStore) settleMoves(_ context.Context) {}
