package cli

import (
	"context"
	"errors"
	"fmt"

	"atajo/internal/app"
	"atajo/internal/storage/sqldb"
)

type copyCommand struct {
	dataFlag
	jsonFlag
	To         postgresURL `required:"" placeholder:"URL" help:"A new, empty PostgreSQL database."`
	Partitions partitions  `placeholder:"N" help:"Split the links into N hash partitions."`
}

func (copyCommand) Help() string {
	return "Stop the server first. Afterwards start it with the same --data, and with --database set to the target."
}

func (cmd *copyCommand) Run(ctx context.Context, c console) error {
	if cmd.To == "" {
		return errors.New("--to: is empty")
	}
	rows := map[string]int64{}
	err := app.Copy(ctx, cmd.folder(), sqldb.Postgres{URL: string(cmd.To), Partitions: int(cmd.Partitions)}, func(p sqldb.CopyProgress) {
		rows[p.Table] = p.Done
		fmt.Fprintf(c.log, "%-16s %d of %d rows\n", p.Table, p.Done, p.Total)
	})
	if err != nil {
		return err
	}
	return cmd.printer(c).report(map[string]any{"rows": rows},
		"Copied %d tables, and their counts agree. Start the server with the same --data, and with --database.", len(rows))
}
