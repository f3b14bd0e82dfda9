package cli

import (
	"context"
	"fmt"

	"atajo/internal/app"
)

// doctorCommand takes every flag of serve, so that it can be given a server's command line or configuration.
type doctorCommand struct {
	serveCommand
	jsonFlag
}

func (doctorCommand) Help() string {
	return "Give it the server's flags, variables or --config, and run it as the server's user. It changes nothing. " +
		"It prints a line for each check, and exits with 1 if something needs mending."
}

func (cmd *doctorCommand) Run(ctx context.Context, c console) error {
	config, err := cmd.serverConfig(c)
	if err != nil {
		return err
	}
	var checks []app.Check
	faults := 0
	app.Diagnose(ctx, config, func(check app.Check) {
		checks = append(checks, check)
		if check.Verdict == app.VerdictMend {
			faults++
		}
		if !cmd.JSON {
			fmt.Fprintf(c.stdout, "%-5s %-11s %s\n", check.Verdict, check.Name, check.Detail)
		}
	})
	if cmd.JSON {
		if err := cmd.printer(c).printResult(jsonObject{"items": checks}, ""); err != nil {
			return err
		}
	}
	if faults > 0 {
		return fmt.Errorf("%d of %d checks found something to mend", faults, len(checks))
	}
	return nil
}
