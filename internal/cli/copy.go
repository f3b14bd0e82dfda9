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
	To         postgresURL    `required:"" secret:"" placeholder:"URL" help:"A new, empty PostgreSQL database."`
	Partitions partitionCount `placeholder:"N" help:"Split the links into N hash partitions."`
}

func (copyCommand) Help() string {
	return "Stop the server first. Afterwards start it with the same --data, and with --database set to the target."
}

func (cmd *copyCommand) Run(ctx context.Context, c console) error {
	if cmd.To == "" {
		return errors.New("--to: is empty")
	}
	rowsByTable := map[string]int64{}
	onProgress := func(progress sqldb.CopyProgress) {
		rowsByTable[progress.Table] = progress.Done
		fmt.Fprintf(c.stderr, "%-16s %d of %d rows\n", progress.Table, progress.Done, progress.Total)
	}
	target := sqldb.Postgres{URL: string(cmd.To), Partitions: int(cmd.Partitions)}
	if err := app.Copy(ctx, cmd.dataDir(), target, onProgress); err != nil {
		return err
	}
	return cmd.printer(c).printResult(jsonObject{"rows": rowsByTable},
		"Copied %d tables, and their counts agree. Start the server with the same --data, and with --database.",
		len(rowsByTable))
}
