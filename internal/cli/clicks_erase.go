package cli

import "context"

type clicksErase struct{ linkArg }

func (cmd *clicksErase) Run(ctx context.Context, c console, parent *clicksCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		l, err := cmd.getLink(ctx, env)
		if err != nil {
			return err
		}
		if err := env.Clicks.Erase(ctx, env.principal, l); err != nil {
			return err
		}
		if err := env.PurgeClicks(ctx); err != nil {
			return err
		}
		return env.printResult(jsonObject{"erased": l.Code}, "Erased the clicks of %q.", l.Code)
	})
}
