package sqldb_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func loadBlocklist(t *testing.T, db *sqldb.DB, name string, blocks ...link.Block) {
	t.Helper()
	upload := &sqldb.BlocklistUpload{}
	for _, block := range blocks {
		upload.Add(block)
	}
	accept := func(_, _ sqldb.Blocklist) error { return nil }
	_, err := db.Blocklists.Replace(t.Context(), audit.Server(), name, upload, accept)
	check(t, err)
}

func readPolicy(t *testing.T, db *sqldb.DB, known *link.Policy) *link.Policy {
	t.Helper()
	policy, err := db.Policy(t.Context(), known)
	check(t, err)
	return policy
}

func TestPolicyThatFollowsChangesEqualsOneReadAfresh(t *testing.T) {
	const names = 5
	nameOf := func(i int) string { return fmt.Sprintf("n%d.example", i) }
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ctx, by := t.Context(), audit.Server()
		random := rand.New(rand.NewPCG(5, 6))
		addUser(t, db, "admin", auth.RoleAdmin)
		var users []auth.Account
		for i := range names {
			users = append(users, addUser(t, db, fmt.Sprint("user", i), auth.RoleMember))
		}
		describe := func(p *link.Policy) string {
			text := fmt.Sprint(p.Version, p.Nonce, p.Domains.Len(), p.Suspended.Len())
			for i, user := range users {
				name := nameOf(i)
				var blocks []string
				for _, match := range p.BlocksOf("https://" + name + "/a") {
					blocks = append(blocks, match.String())
				}
				slices.Sort(blocks)
				text += fmt.Sprintln(blocks, p.Domains.Get(name), p.Deleted.Get(name), p.HasRedirectTo(name),
					p.Suspended.Get(user.ID))
			}
			return text
		}

		followed := readPolicy(t, db, nil)
		for range 200 {
			i := random.IntN(names)
			name, other := nameOf(i), nameOf(random.IntN(names))
			list := fmt.Sprint("list", i%2)
			var err error
			switch random.IntN(9) {
			case 0:
				_, err = db.Blocks.Add(ctx, by, name)
			case 1:
				err = db.Blocks.Remove(ctx, by, name)
			case 2, 3:
				var blocked sqldb.BlockedURL
				blocked, err = db.Blocks.AddURL(ctx, by, name+"/a", link.Block(name+"/a"))
				if err == nil && random.IntN(2) == 0 {
					_, err = db.Blocks.RemoveURL(ctx, by, blocked.ID)
				}
			case 4:
				loadBlocklist(t, db, list, link.Block(name), link.Block(other+"/a"))
			case 5:
				err = db.Blocklists.Remove(ctx, by, list)
			case 6:
				_, err = db.Users.Update(ctx, by, users[i].Name, func(u *auth.Account) { u.Suspended = !u.Suspended })
			case 7:
				err = db.Domains.Save(ctx, by, followed, func(*link.Policy) (link.Domain, bool, error) {
					return link.Domain{Name: name, RootURL: "https://" + other}, false, nil
				})
			default:
				if d := readPolicy(t, db, followed).Domains.Get(name); d != nil {
					err = db.Domains.Delete(ctx, by, *d)
				}
			}
			if errs.KindOf(err) != errs.KindNotFound {
				check(t, err)
			}
			if random.IntN(3) == 0 {
				followed = readPolicy(t, db, followed)
				if got, want := describe(followed), describe(readPolicy(t, db, nil)); got != want {
					t.Fatalf("got\n%s\nwant\n%s", got, want)
				}
			}
		}
	})
}

// The test changes rows without telling the policy. A reader sees such a change only if it reads everything.
func TestPolicyIsReadWholeOnlyIfItsChangesAreNotKnown(t *testing.T) {
	for name, c := range map[string]struct {
		statement string
		readsAll  bool
	}{
		"all changes are there":    {`SELECT 1`, false},
		"the first release writes": {`UPDATE feed_head SET policy_version = policy_version + 1`, true},
		"a restore lost a version": {`UPDATE policy_changes SET nonce = nonce - 1`, true},
		"changes were pruned":      {`DELETE FROM policy_changes`, true},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "atajo.db")
			db := dbtest.OpenFile(t, path)
			loadBlocklist(t, db, "feed", "listed.example")
			known := readPolicy(t, db, nil)
			dbtest.Exec(t, path, `
				INSERT INTO blocked_hosts VALUES ('unannounced.example', 1);
				UPDATE blocklist_shards SET blocks = '';
				`+c.statement)

			loadBlocklist(t, db, "feed", "listed.example", "new.example")
			addDomain(t, db, "go.example")
			policy := readPolicy(t, db, known)
			if !policy.Blocks("https://new.example") || policy.Domains.Get("go.example") == nil {
				t.Error("the policy lacks a change")
			}
			if policy.Blocks("https://unannounced.example") != c.readsAll {
				t.Errorf("all single blocks were read: %v; want %v", !c.readsAll, c.readsAll)
			}
			if policy.Blocks("https://listed.example") == c.readsAll {
				t.Errorf("an unchanged shard was read: %v; want %v", !c.readsAll, c.readsAll)
			}
		})
	}
}

func TestUploadThatChangesNoEntryLeavesThePolicyAlone(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		loadBlocklist(t, db, "feed", "a.example", "b.example/x")
		before := feedHead(t, db).PolicyVersion
		loadBlocklist(t, db, "feed", "b.example/x", "a.example", "a.example")
		if after := feedHead(t, db).PolicyVersion; after != before {
			t.Errorf("the version went from %d to %d", before, after)
		}
	})
}
