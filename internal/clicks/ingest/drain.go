package ingest

import "context"

// Drain delivers what an earlier process has left in the spool, and returns nil only if the spool is then empty. It
// takes the place of Run, for a node that will serve no more visits.
func (t *Tracker) Drain(ctx context.Context) error { return t.shipSpool(ctx) }
