package cli

import (
	"bufio"
	"context"
	"os"
	"strings"
)

type usersResetPassword struct {
	Name  string `arg:"" optional:"" default:"admin" help:"The user's name; admin unless given."`
	Stdin bool   `help:"Read the new password from standard input instead."`
}

func (cmd *usersResetPassword) Run(ctx context.Context, c console, parent *usersCommand) error {
	return parent.with(ctx, c, func(s session) error {
		if cmd.Stdin {
			line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // with none, the password is too short
			if err := s.Passwords.Set(ctx, s.caller, cmd.Name, strings.TrimRight(line, "\r\n")); err != nil {
				return err
			}
			return s.report(map[string]any{"user": cmd.Name}, "%q has the new password, and is signed out.", cmd.Name)
		}
		url, err := s.Passwords.Reset(ctx, s.caller, cmd.Name)
		if err != nil {
			return err
		}
		return s.report(map[string]any{"user": cmd.Name, "url": url},
			"%q is signed out, and chooses a new password at this link. It works once, for three days.\n\n  %s", cmd.Name, url)
	})
}
