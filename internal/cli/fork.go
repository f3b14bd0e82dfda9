package cli

import "context"

type forkCommand struct {
	databaseFlags
}

func (forkCommand) Help() string {
	return "Run it on the copy, before a server starts there. A copy from a dump is detected automatically, " +
		"but one from a disk snapshot or a promoted standby looks like a failover. " +
		"Do not run it after a real failover or restore: the clicks that wait in Kafka would not be counted."
}

func (cmd *forkCommand) Run(ctx context.Context, c console) error {
	return cmd.withServices(ctx, c, func(env commandEnv) error {
		if err := env.DB.Instances.Fork(ctx); err != nil {
			return err
		}
		return env.printResult(jsonObject{"forked": true},
			"Forked: this database has its own cache keys, consumer group and clicks. "+
				"Its webhooks are paused. Restart any server that runs on it.")
	})
}
