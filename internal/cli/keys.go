package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/http/api"
	"atajo/internal/service/accounts"
)

type keysCommand struct {
	directFlags
	List   keysList   `cmd:"" default:"1" help:"List keys, without their secrets."`
	Create keysCreate `cmd:"" aliases:"add" help:"Create a key and print it, once. With no flags, it is one more admin key."`
	Delete keysDelete `cmd:"" aliases:"revoke,remove" help:"Revoke a key at once."`
}

func (keysCommand) Help() string {
	return "A new key leaves the others working. If one is lost, create another and revoke the lost one.\n\n" +
		"Examples:\n\n  atajo keys create\n  atajo keys create --user marketing --scope create --name newsletter\n  atajo keys revoke 3"
}

type keysList struct {
	User string `help:"Only this user's keys."`
}

func (cmd *keysList) Run(ctx context.Context, c console, parent *keysCommand) error {
	return parent.with(ctx, c, func(s session) error {
		keys, err := all(api.ShowKey, func(p paging.Request) (paging.Page[auth.Key], error) {
			return s.Keys.List(ctx, s.caller, cmd.User, p)
		})
		if err != nil {
			return err
		}
		return table(s, keys, "ID\tUSER\tSCOPE\tCREATED\tNAME", func(k api.Key) string {
			return fmt.Sprintf("%d\t%s\t%s\t%s\t%s", k.ID, k.User, k.Scope, k.CreatedAt.Format(time.DateOnly), k.Name)
		})
	})
}

type keysCreate struct {
	User  string     `default:"admin" help:"Whose key it is."`
	Scope auth.Scope `help:"create, read, write or admin. The strongest that the user may hold, unless given."`
	Name  string     `help:"What the key is for."`
}

func (cmd *keysCreate) Run(ctx context.Context, c console, parent *keysCommand) error {
	return parent.with(ctx, c, func(s session) error {
		user, err := s.Users.Get(ctx, s.caller, cmd.User)
		if errs.KindOf(err) == errs.KindNotFound {
			return fmt.Errorf("%w; name one with --user, from: atajo users list", err)
		} else if err != nil {
			return err
		}
		key, secret, err := s.Keys.Create(ctx, auth.Operator(user), accounts.KeyRequest{
			Name: cmd.Name, Scope: cmp.Or(cmd.Scope, user.Role.Scope()),
		})
		if err != nil {
			return err
		}
		shown := api.ShowKey(key)
		shown.Secret = secret
		return s.report(shown, "%s", secret)
	})
}

type keysDelete struct {
	ID int64 `arg:"" help:"The key's ID, from: atajo keys list"`
}

func (cmd *keysDelete) Run(ctx context.Context, c console, parent *keysCommand) error {
	return parent.with(ctx, c, func(s session) error {
		if err := s.Keys.Revoke(ctx, s.caller, cmd.ID); err != nil {
			return err
		}
		return s.report(map[string]any{"deleted": cmd.ID}, "Revoked the key %d.", cmd.ID)
	})
}
