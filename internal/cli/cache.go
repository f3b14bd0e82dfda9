package cli

import "context"

type cacheCommand struct {
	directFlags
	Flush cacheFlush `cmd:"" help:"Make every node drop its caches, Redis included. For use after editing the database by hand."`
}

type cacheFlush struct{}

func (cacheFlush) Run(ctx context.Context, c console, parent *cacheCommand) error {
	return parent.with(ctx, c, func(s session) error {
		feed, err := s.Store.Feed.RecentChanges(ctx, 1)
		if err != nil {
			return err
		}
		if err := s.Store.Feed.EndEpoch(ctx, feed.Epoch); err != nil {
			return err
		}
		return s.report(map[string]any{"flushed": true}, "Flushed: running nodes drop their caches.")
	})
}
