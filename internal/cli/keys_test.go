package cli

import (
	"strings"
	"testing"

	"atajo/internal/http/api"
)

func TestTeamsKeyIsCreatedWithLimitsAndListed(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("keys", "create", "--team", "sales").wantError(exitFailure, "--team", "create the team first")
	n.run("teams", "create", "sales").wantSuccess()
	n.run("keys", "create", "--team", "sales", "--user", "admin").wantError(exitFailure, "together")
	n.run("keys", "create", "--rate-limit", "100").wantError(exitFailure, "--rate-limit", "N/m")
	n.run("keys", "create", "--expires", "2001-01-01").wantError(exitFailure, "--expires", "in the past")

	key := decodeJSON[api.Key](n.run("keys", "create", "--json",
		"--team", "sales", "--expires", "2099-01-01T00:00:00Z", "--rate-limit", "100/m"))
	wantEqual(t, "the limit replaces the owner's", key.ReplacesOwnerLimit, true)
	n.run("keys", "list", "--team", "sales").
		wantOutput("sales (team) write", "(command line) "+*key.Prefix+" 2099-01-01T00:00:00Z 100/m -")
}

func TestNewKeyTakesNoLimitFromTheSettingsOfTheServerOrOfLinks(t *testing.T) {
	n := newNode(t)
	t.Setenv("ATAJO_RATE_LIMIT", "5/m")
	t.Setenv("ATAJO_EXPIRES", "1d")
	key := decodeJSON[api.Key](n.run("keys", "create", "--json"))
	if key.RateLimit != nil || key.ExpiresAt != nil {
		t.Errorf("the key is %+v; want no limits", key)
	}
}

func TestPasswordResetNamesTheKeysAndRevokesThemOnlyIfAsked(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("users", "create", "ana").wantSuccess()
	reset := func(flags ...string) result {
		return n.runWithInput("a long enough password", append([]string{"users", "reset-password", "ana"}, flags...)...)
	}
	n.run("keys", "create", "--user", "ana", "--name", "newsletter").wantSuccess()
	kept := reset()
	wantContains(t, kept.stderr, "not revoked", "--revoke-keys", "newsletter")
	words := strings.Fields(kept.wantSuccess())
	wantContains(t, words[len(words)-1], "/-/set-password/")

	type keyLists struct{ RevokedKeys, RemainingKeys []api.Key }
	count := func(flags ...string) []int {
		lists := decodeJSON[keyLists](reset(append(flags, "--json")...))
		return []int{len(lists.RevokedKeys), len(lists.RemainingKeys)}
	}
	wantEqual(t, "the revoked and remaining keys", count("--stdin"), []int{0, 1})
	wantEqual(t, "the same with the flag", count("--stdin", "--revoke-keys"), []int{1, 0})
	n.run("keys", "create", "--user", "ana", "--name", "shop").wantSuccess()
	wantContains(t, reset("--revoke-keys").stderr, "were revoked", "shop")
	wantEqual(t, "the keys afterwards", count(), []int{0, 0})
}
