package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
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
			"atajo keys create --team sales --expires 90d --rate-limit 100/m",
			"atajo keys revoke 3",
		)
}

type keysList struct {
	User string `help:"Only this user's keys."`
	Team string `help:"Only this team's keys."`
}

func (cmd *keysList) Run(ctx context.Context, c console, parent *keysCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		keys, err := paging.All(func(page paging.Request) (paging.Page[auth.Key], error) {
			return env.Keys.List(ctx, env.principal, accounts.KeyFilter(*cmd), page)
		})
		if err != nil {
			return err
		}
		return env.printResult(jsonObject{"items": showKeys(keys)}, "%s", formatKeys(keys))
	})
}

// showKeys returns the JSON form of keys, which is [] and not null if there are none.
func showKeys(keys []auth.Key) []api.Key {
	shown := make([]api.Key, len(keys))
	for i, key := range keys {
		shown[i] = api.ShowKey(key)
	}
	return shown
}

func formatKeys(keys []auth.Key) string {
	return formatTable(keys, "ID\tOWNER\tSCOPE\tCREATED\tBY\tPREFIX\tEXPIRES\tLIMIT\tLAST USED\tNAME", keyRow)
}

func keyRow(key auth.Key) string {
	owner := key.Account.Name
	if key.Account.IsTeam() {
		owner += " (team)"
	}
	expires := formatKeyTime(key.ExpiresAt)
	if key.IsExpired(time.Now()) {
		expires += " (expired)"
	}
	return strings.Join([]string{
		strconv.FormatInt(key.ID, 10), owner, string(key.Scope), key.CreatedAt.Format(time.DateOnly),
		cmp.Or(key.CreatedBy, "-"), cmp.Or(key.Prefix, "-"), expires, cmp.Or(key.RateLimit, "-"),
		formatKeyTime(key.LastUsedAt), key.Name,
	}, "\t")
}

func formatKeyTime(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Format(time.RFC3339)
}

// keysCreate names its own variables, because ATAJO_RATE_LIMIT is the server's and ATAJO_EXPIRES is for links.
type keysCreate struct {
	User      string     `help:"Whose key it is; admin unless this or --team is given."`
	Team      string     `help:"The team whose key it is. It outlives any member."`
	Scope     auth.Scope `help:"create, read, write or admin. The strongest that its owner may hold, unless given."`
	Name      string     `help:"What the key is for."`
	Expires   linkTime   `env:"ATAJO_KEY_EXPIRES" field:"expiresAt" placeholder:"WHEN" helpkey:"keys --expires"`
	RateLimit string     `env:"ATAJO_KEY_RATE_LIMIT" placeholder:"N/m" helpkey:"keys --rate-limit"`
}

func (cmd *keysCreate) request(ctx context.Context, env commandEnv) (accounts.KeyRequest, error) {
	request := accounts.KeyRequest{
		User:      cmd.User,
		Team:      cmd.Team,
		Name:      cmd.Name,
		Scope:     cmd.Scope,
		ExpiresAt: time.Time(cmd.Expires),
		RateLimit: cmd.RateLimit,
	}
	if cmd.Team != "" {
		return request, nil
	}
	user, err := env.Users.Get(ctx, env.principal, cmp.Or(cmd.User, auth.AdminName))
	if errs.KindOf(err) == errs.KindNotFound {
		return request, fmt.Errorf("%w; name one with --user, from: atajo users list", err)
	}
	request.User = user.Name
	request.Scope = cmp.Or(cmd.Scope, user.Role.Scope())
	return request, err
}

func (cmd *keysCreate) Run(ctx context.Context, c console, parent *keysCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		request, err := cmd.request(ctx, env)
		if err != nil {
			return err
		}
		key, secret, err := env.Keys.Create(ctx, env.principal, request)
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
