package misses

import "context"

// MaxPending is the most codes that a node holds for one write.
const MaxPending = tierCount * maxAllowance

// Flush does what Run does at each tick, and returns how many codes it wrote.
func (s *Service) Flush(ctx context.Context) (int, error) {
	pending := len(s.counter.pendingIncrements())
	if _, err := s.flush(ctx, flushTimeout); err != nil {
		return 0, err
	}
	return pending, s.prune(ctx)
}
