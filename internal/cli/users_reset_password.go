package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
)

type usersResetPassword struct {
	Name  string `arg:"" optional:"" default:"admin" help:"The user's name; admin unless given."`
	Stdin bool   `help:"Read the new password from standard input instead."`
}

func (cmd *usersResetPassword) Run(ctx context.Context, c console, parent *usersCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		user, err := env.Users.Get(ctx, env.principal, cmd.Name)
		if err != nil {
			return err
		}
		if user.Suspended {
			fmt.Fprintf(c.stderr, "Warning: %[1]q is suspended, and can use no password or link until you run: "+
				"atajo users edit %[1]q --no-suspended\n", user.Name)
		}
		if cmd.Stdin {
			return cmd.setPassword(ctx, env, c.stdin)
		}
		url, err := env.Passwords.Recover(ctx, env.principal, cmd.Name)
		if err != nil {
			return err
		}
		return env.printResult(jsonObject{"user": cmd.Name, "url": url},
			"%q is signed out, and chooses a new password at this link. It works once, for three days.\n\n  %s",
			cmd.Name, url)
	})
}

// setPassword makes the first line of input the user's password.
func (cmd *usersResetPassword) setPassword(ctx context.Context, env commandEnv, input io.Reader) error {
	// The line need not end with a newline. If nothing can be read, the service rejects the password as too short.
	line, _ := bufio.NewReader(input).ReadString('\n')
	if err := env.Passwords.Set(ctx, env.principal, cmd.Name, strings.TrimRight(line, "\r\n")); err != nil {
		return err
	}
	return env.printResult(jsonObject{"user": cmd.Name}, "%q has the new password, and is signed out.", cmd.Name)
}
