package cli

import (
	"slices"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"atajo/internal/testutil/oidctest"
)

func TestIncompleteSignOnFlagsStopTheStart(t *testing.T) {
	t.Parallel()
	n := newEmptyNode(t)
	const issuer = "--oidc-issuer=http://127.0.0.1:1"
	client := []string{"--oidc-client-id=atajo", "--oidc-client-secret=secret"}
	for want, flags := range map[string][]string{
		"--no-password-sign-in: needs --oidc-issuer or --auth-header": {"--no-password-sign-in"},

		"--auth-header: needs --trusted-proxies":    {"--auth-header=Remote-User"},
		"is not the name of a header":               {"--auth-header=Remote-User:", "--trusted-proxies=127.0.0.1"},
		"--oidc-client-id: needs --oidc-issuer":     client,
		"--oidc-client-secret: needs --oidc-issuer": client[1:],
		"--oidc-allow: needs --oidc-issuer":         {"--oidc-allow=work.example"},
		"--oidc-admin-group: needs --oidc-issuer":   {"--oidc-admin-group=admins"},
		"needs --oidc-client-id":                    {issuer},
		"needs --oidc-client-secret":                {issuer, client[0]},
		"--oidc-issuer: must be a URL":              slices.Concat(client, []string{"--oidc-issuer=login"}),
		"discovery document":                        slices.Concat(client, []string{issuer + "/.well-known/x"}),
		"wildcard":                                  slices.Concat(client, []string{issuer, "--oidc-allow=*"}),
	} {
		n.serve(flags...).wantError(exitUsage, want)
	}
	wantNoFile(t, n.dataDir)
}

func TestFirstStartWithoutPasswordsLeadsToAnAdminWhileTheProviderIsDown(t *testing.T) {
	t.Parallel()
	provider := oidctest.Start(t)
	provider.SetDown(mockoidc.DiscoveryEndpoint, true)
	n := newEmptyNode(t)
	serve := func(flags ...string) result {
		return n.serve(slices.Concat(provider.Flags(), []string{"--no-password-sign-in"}, flags)...)
	}
	serve("--oidc-allow=staff", "--oidc-admin-group=admins").wantOutput(`as a member of the group "admins"`)
	serve("--oidc-allow=staff").wantOutput("atajo users edit NAME --role admin")
	serve().wantOutput("atajo users link admin SUBJECT")

	n.run("users", "reset-password").wantError(exitFailure, "--no-password-sign-in")
	n.run("users", "link", "admin", "id-ana").wantOutput(`"admin" is linked to "id-ana" at ` + provider.Issuer())
	n.run("users").wantOutput("id-ana at " + provider.Issuer())
	n.run("users", "unlink", "admin").wantError(exitFailure, "last admin")
}

func TestUserIsLinkedBeforeTheServerHasAnIssuer(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("users", "link", "admin", "ana").wantError(exitFailure, "issuer", "is required")
	n.run("users", "link", "admin", "ana", "--issuer", "login").wantError(exitFailure, "must be a URL")
	n.run("users", "link", "admin", "ana", "--issuer", "proxy").wantOutput("once the server runs with that issuer")
	n.run("users", "create", "ben").wantSuccess()
	n.run("users", "link", "ben", "ana", "--issuer", "proxy").wantError(exitFailure, `belongs to the user "admin"`)
	n.run("users", "unlink", "admin").wantOutput("no longer signs in")
	n.run("users", "link", "ben", "ana", "--issuer", "proxy", "--json").wantOutput(`"subject": "ana"`)
}
