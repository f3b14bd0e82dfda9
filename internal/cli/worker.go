package cli

import (
	"context"
	"errors"
	"fmt"
	"net"

	"atajo/internal/app"
)

type workerCommand struct {
	processFlags
}

// Validate checks the flags that their types do not check.
func (cmd *workerCommand) Validate() error {
	return checkPoolSizes(cmd.DatabaseConnections, nil, cmd.Database)
}

func (cmd *workerCommand) Run(ctx context.Context, c console) error {
	logQueue := c.queueStderr()
	defer logQueue.Flush(logFlushTimeout)
	config, err := cmd.processConfig(c)
	if err != nil {
		return err
	}
	config.DroppedLogLines = logQueue.Dropped
	if len(config.Kafka.Brokers) == 0 {
		return errors.New("--kafka: is required, since a worker does nothing but consume it")
	}
	return app.RunWorker(ctx, config, func(opsAddress net.Addr) {
		if cmd.Log.isJSON() {
			config.Log.Info("recording clicks", "topic", config.Kafka.Topic, metricsURLAttr(opsAddress))
			return
		}
		fmt.Fprintf(c.stdout, "Atajo is recording the clicks in the topic %s.\n", config.Kafka.Topic)
		printMetricsURL(c.stdout, opsAddress)
	})
}
