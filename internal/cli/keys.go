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
	databaseFlags
	List   keysList   `cmd:"" default:"1" help:"List keys, without their secrets."`
	Create keysCreate `cmd:"" aliases:"add" helpkey:"keys create"`
	Delete keysDelete `cmd:"" aliases:"revoke,remove" help:"Revoke a key at once."`
}

func (keysCommand) Help() string {
	return "A new key leaves the others working. If one is lost, create another and revoke the lost one.\n\n" +
		examples(
			"atajo keys create",
			"atajo keys create --user marketing --scope create --name newsletter",
			"atajo keys revoke 3",
		)
}

type keysList struct {
	User string `help:"Only this user's keys."`
}

func (cmd *keysList) Run(ctx context.Context, c console, parent *keysCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		keys, err := paging.All(func(page paging.Request) (paging.Page[auth.Key], error) {
			return env.Keys.List(ctx, env.principal, cmd.User, page)
		})
		if err != nil {
			return err
		}
		return printList(env.printer, keys, api.ShowKey, "ID\tUSER\tSCOPE\tCREATED\tNAME", keyRow)
	})
}

func keyRow(key api.Key) string {
	return fmt.Sprintf("%d\t%s\t%s\t%s\t%s", key.ID, key.User, key.Scope, key.CreatedAt.Format(time.DateOnly), key.Name)
}

type keysCreate struct {
	User  string     `default:"admin" help:"Whose key it is."`
	Scope auth.Scope `help:"create, read, write or admin. The strongest that the user may hold, unless given."`
	Name  string     `help:"What the key is for."`
}

func (cmd *keysCreate) Run(ctx context.Context, c console, parent *keysCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		user, err := env.Users.Get(ctx, env.principal, cmd.User)
		if errs.KindOf(err) == errs.KindNotFound {
			return fmt.Errorf("%w; name one with --user, from: atajo users list", err)
		}
		if err != nil {
			return err
		}
		request := accounts.KeyRequest{Name: cmd.Name, Scope: cmp.Or(cmd.Scope, user.Role.Scope())}
		key, secret, err := env.Keys.Create(ctx, auth.Operator(user), request)
		if err != nil {
			return err
		}
		apiKey := api.ShowKey(key)
		apiKey.Secret = secret
		return env.printResult(apiKey, "%s", secret)
	})
}

type keysDelete struct {
	ID int64 `arg:"" help:"The key's ID, from: atajo keys list"`
}

func (cmd *keysDelete) Run(ctx context.Context, c console, parent *keysCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		if err := env.Keys.Revoke(ctx, env.principal, cmd.ID); err != nil {
			return err
		}
		return env.printResult(jsonObject{"deleted": cmd.ID}, "Revoked the key %d.", cmd.ID)
	})
}
