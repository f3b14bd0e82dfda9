package authz_test

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
)

const (
	selfID  = 1
	otherID = 2
)

func principal(role auth.Role, scope auth.Scope) auth.Principal {
	return auth.NewPrincipal(auth.Account{ID: selfID, Name: "ana", Role: role}, scope)
}

// principals returns every combination of role and scope, in the order of the columns in the tables below.
func principals() []auth.Principal {
	all := []auth.Principal{{}}
	for _, role := range []auth.Role{auth.RoleMember, auth.RoleAdmin} {
		for _, scope := range []auth.Scope{auth.ScopeCreate, auth.ScopeRead, auth.ScopeWrite, auth.ScopeAdmin} {
			all = append(all, principal(role, scope))
		}
	}
	return all
}

// permissions says who may do each action. It has a column for each of principals, with "x" for yes and "." for no.
// The scopes are c(reate), r(ead), w(rite) and a(dmin).
func permissions() map[authz.Action]string {
	return map[authz.Action]string{
		//                  anonymous member admin
		//                         . crwa crwa
		authz.CreateLinks:        ". x.xx x.xx",
		authz.ReadLinks:          ". .xxx .xxx",
		authz.ReadStats:          ". .xxx .xxx",
		authz.ReadDomains:        ". .xxx .xxx",
		authz.ExportLinks:        ". .xxx .xxx",
		authz.ReadTeams:          ". .xxx .xxx",
		authz.ReadAudit:          ". .xxx .xxx",
		authz.GiveLinks:          ". ..xx ..xx",
		authz.ManageMembers:      ". ..xx ..xx",
		authz.EditLinks:          ". ..xx ..xx",
		authz.ManageKeys:         ". ..xx ..xx",
		authz.ManageWebhooks:     ". ..xx ..xx",
		authz.ManageShares:       ". ..xx ..xx",
		authz.ManageAccount:      ". ..xx ..xx",
		authz.AccessAllAccounts:  ". .... ...x",
		authz.LockLinks:          ". .... ...x",
		authz.ReuseDeletedCodes:  ". .... ...x",
		authz.RaiseRateLimits:    ". .... ...x",
		authz.ImportLinks:        ". ..xx ..xx",
		authz.ImportInstallation: ". .... ...x",
		authz.ExportInstallation: ". .... ...x",
		authz.ManageUsers:        ". .... ...x",
		authz.ManageTeams:        ". .... ...x",
		authz.ManageDomains:      ". .... ...x",
		authz.ManageBlocks:       ". .... ...x",
		authz.ManageMakers:       ". .... ...x",
		authz.ManageReports:      ". .... ...x",
		authz.ReadMisses:         ". .... ...x",
		"misspelled":             ". .... ....",
	}
}

// row returns a row of such a table, for the principals for whom decide returns no error.
func row(decide func(auth.Principal) error) string {
	var cells []byte
	for i, p := range principals() {
		if i%4 == 1 {
			cells = append(cells, ' ')
		}
		if decide(p) == nil {
			cells = append(cells, 'x')
		} else {
			cells = append(cells, '.')
		}
	}
	return string(cells)
}

func TestRoleAndScopeDecideEachAction(t *testing.T) {
	for action, want := range permissions() {
		got := row(func(p auth.Principal) error {
			err := authz.Authorize(p, action)
			if authz.Can(p, action) != (err == nil) {
				t.Errorf("Can and Authorize disagree on %s for %+v", action, p)
			}
			wantKind := errs.KindForbidden
			if p.Anonymous() {
				wantKind = errs.KindUnauthenticated
			}
			if err != nil && errs.KindOf(err) != wantKind {
				t.Errorf("%s for %+v fails with %v; want kind %v", action, p, err, wantKind)
			}
			return err
		})
		if got != want {
			t.Errorf("%s is allowed to %q; want %q", action, got, want)
		}
	}
}

func TestEveryActionIsInTheTable(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "authz.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	declared := 0
	for node := range ast.Preorder(file) {
		constant, ok := node.(*ast.ValueSpec)
		if !ok {
			continue
		}
		declared++
		action, _ := strconv.Unquote(constant.Values[0].(*ast.BasicLit).Value)
		if _, ok := permissions()[authz.Action(action)]; !ok {
			t.Errorf("add %s to the table of permissions", constant.Names[0])
		}
	}
	if declared == 0 {
		t.Error("authz.go declares no actions")
	}
}

func TestDecisionsOnOneLinkOrKey(t *testing.T) {
	linkOf := func(owner int64, locked bool) *link.Link {
		return &link.Link{Route: link.Route{Owner: owner, Locked: locked}}
	}
	sees := func(l *link.Link) func(auth.Principal) error {
		return func(p auth.Principal) error { return authz.AuthorizeLink(p, l) }
	}
	changes := func(l *link.Link) func(auth.Principal) error {
		return func(p auth.Principal) error { return authz.AuthorizeLinkChange(p, l) }
	}
	creates := func(allowAnonymous bool) func(auth.Principal) error {
		return func(p auth.Principal) error { return authz.AuthorizeCreate(p, allowAnonymous) }
	}
	makesKey := func(scope auth.Scope) func(auth.Principal) error {
		return func(p auth.Principal) error { return authz.AuthorizeNewKey(p, scope) }
	}
	holdsKey := func(scope auth.Scope) func(auth.Principal) error {
		return func(p auth.Principal) error { return authz.AuthorizeKeyHolder(p.Account, scope) }
	}
	revokesKey := func(scope auth.Scope) func(auth.Principal) error {
		return func(p auth.Principal) error { return authz.AuthorizeRevokeKey(p, auth.Key{Scope: scope}) }
	}

	for _, test := range []struct {
		want   string
		name   string
		decide func(auth.Principal) error
	}{
		{". x.xx x.xx", "create", creates(false)},
		{"x x.xx x.xx", "create with --anonymous", creates(true)},
		{". xxxx xxxx", "use more than a plain link", authz.AuthorizeLinkFeatures},
		{". .... ...x", "lock", authz.AuthorizeLock},
		{". xxxx xxxx", "own a link", sees(linkOf(selfID, false))},
		{". .... ...x", "see another user's link", sees(linkOf(otherID, false))},
		{". .... ...x", "see an anonymous link", sees(linkOf(auth.NoOwner, false))},
		{". ..xx ..xx", "change one's own link", changes(linkOf(selfID, false))},
		{". .... ...x", "change one's own locked link", changes(linkOf(selfID, true))},
		{". .... ...x", "change another user's link", changes(linkOf(otherID, false))},
		{". .... ...x", "change an anonymous link", changes(linkOf(auth.NoOwner, false))},
		{". ..xx ..xx", "make a write key", makesKey(auth.ScopeWrite)},
		{". .... ...x", "make an admin key", makesKey(auth.ScopeAdmin)},
		{". .... xxxx", "hold an admin key", holdsKey(auth.ScopeAdmin)},
		{". ..xx ..xx", "revoke a write key", revokesKey(auth.ScopeWrite)},
		{". ..xx ...x", "revoke an admin key", revokesKey(auth.ScopeAdmin)},
	} {
		if got := row(test.decide); got != test.want {
			t.Errorf("%q is allowed to %q; want %q", test.name, got, test.want)
		}
	}
}

func TestAnotherUsersLockedLinkLooksLikeNoLink(t *testing.T) {
	l := &link.Link{Route: link.Route{Owner: otherID, Locked: true}}
	err := authz.AuthorizeLinkChange(principal(auth.RoleMember, auth.ScopeWrite), l)
	if !errors.Is(err, link.ErrNotFound) {
		t.Errorf("got %v; want %v", err, link.ErrNotFound)
	}
}

func TestKeyThatCannotReadLearnsOnlyWhereAReusedLinkLeads(t *testing.T) {
	l := &link.Link{Route: link.Route{Code: "sale"}, Title: "Secret", Tags: []string{"launch"}, Clicks: 7}

	redacted := authz.RedactLink(principal(auth.RoleAdmin, auth.ScopeCreate), l)
	if redacted.Code != "sale" || redacted.Title != "" || redacted.Tags != nil || redacted.Clicks != 0 {
		t.Errorf("a create key sees %+v", redacted)
	}
	whole := authz.RedactLink(principal(auth.RoleMember, auth.ScopeWrite), l)
	if whole.Title != l.Title || !slices.Equal(whole.Tags, l.Tags) || whole.Clicks != l.Clicks {
		t.Errorf("a write key sees %+v", whole)
	}
}
