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

func (w *workerCommand) Run(ctx context.Context, c console) error {
	process, err := w.process(c)
	if err != nil {
		return err
	}
	if len(process.Kafka.Brokers) == 0 {
		return errors.New("--kafka: is required, since a worker does nothing but consume it")
	}
	return app.Work(ctx, process, func(ops net.Addr) {
		if w.logsJSON() {
			process.Log.Info("recording clicks", "topic", process.Kafka.Topic, opsAttribute(ops))
			return
		}
		fmt.Fprintf(c.out, "Atajo is recording the clicks in the topic %s.\n", process.Kafka.Topic)
		showOps(c.out, ops)
	})
}
