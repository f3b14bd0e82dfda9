package cli

import "context"

type cacheCommand struct {
	databaseFlags
	Flush cacheFlush `cmd:"" helpkey:"cache flush"`
}

type cacheFlush struct{}

// Run ends the current epoch of the change feed. Every node drops its caches when it sees a new epoch.
func (cacheFlush) Run(ctx context.Context, c console, parent *cacheCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		feed, err := env.DB.Feed.RecentChanges(ctx, 1)
		if err != nil {
			return err
		}
		if err := env.DB.Feed.EndEpoch(ctx, feed.Epoch); err != nil {
			return err
		}
		return env.printResult(jsonObject{"flushed": true}, "Flushed: running nodes drop their caches.")
	})
}
