package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/service/accounts"
)

type usersResetPassword struct {
	Name  string `arg:"" optional:"" default:"admin" help:"The user's name; admin unless given."`
	Stdin bool   `help:"Read the new password from standard input instead."`

	RevokeKeys bool `help:"Also revoke the user's API keys and shares, which otherwise keep working."`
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
		result, err := cmd.reset(ctx, env, c.stdin)
		if err != nil {
			return err
		}
		remaining, err := env.Keys.OfUser(ctx, env.principal, user)
		if err != nil {
			return err
		}
		if !env.asJSON {
			// This comes first, and not on standard output, because a script may take the last word for the link.
			describeKeysAfterReset(c.stderr, result.Revoked, remaining)
		}
		return cmd.print(env, result, remaining)
	})
}

// reset replaces the password with the first line of input, or with a one-time link.
func (cmd *usersResetPassword) reset(
	ctx context.Context, env commandEnv, input io.Reader,
) (accounts.ResetResult, error) {
	if !cmd.Stdin {
		request := accounts.ResetRequest{User: cmd.Name, RevokeKeys: cmd.RevokeKeys}
		return env.Passwords.Recover(ctx, env.principal, request)
	}
	// The line need not end with a newline. If nothing can be read, the service rejects the password as too short.
	line, _ := bufio.NewReader(input).ReadString('\n')
	password := strings.TrimRight(line, "\r\n")
	if !cmd.RevokeKeys {
		return accounts.ResetResult{}, env.Passwords.Set(ctx, env.principal, cmd.Name, password)
	}
	revoked, err := env.Passwords.SetAndRevokeKeys(ctx, env.principal, cmd.Name, password)
	return accounts.ResetResult{Revoked: revoked}, err
}

func (cmd *usersResetPassword) print(env commandEnv, result accounts.ResetResult, remaining accounts.UserKeys) error {
	object := jsonObject{
		"user":          cmd.Name,
		"revokedKeys":   showKeys(result.Revoked),
		"remainingKeys": showKeys(slices.Concat(remaining.Own, remaining.ForOthers)),
	}
	if cmd.Stdin {
		return env.printResult(object, "%q has the new password, and is signed out.", cmd.Name)
	}
	object["url"] = result.URL
	return env.printResult(object,
		"%q is signed out, and chooses a new password at this link. It works once, for three days.\n\n  %s",
		cmd.Name, result.URL)
}

func describeKeysAfterReset(w io.Writer, revoked []auth.Key, remaining accounts.UserKeys) {
	list := func(heading string, keys []auth.Key) {
		if len(keys) > 0 {
			fmt.Fprintf(w, "%s\n%s\n\n", heading, formatKeys(keys))
		}
	}
	list("These keys of theirs were revoked:", revoked)
	list("These keys of theirs were not revoked. If the account may have been misused, repeat this with --revoke-keys.",
		remaining.Own)
	list("They made these keys for others, which were not revoked. To stop one, run: atajo keys revoke ID",
		remaining.ForOthers)
}
