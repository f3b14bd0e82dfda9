package tags_test

import (
	"errors"
	"fmt"
	"testing"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/core/share"
	"atajo/internal/service/links"
	"atajo/internal/service/tags"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func TestRenameKeepsATagsPlaceAndMergesOnlyIfAllowed(t *testing.T) {
	t.Parallel()
	site := servicetest.New(t)
	ana := site.AddMember("ana")
	site.AddLink(ana, "one", links.Fields{Tags: &[]string{"a", "old", "z"}})
	site.AddLink(ana, "two", links.Fields{Tags: &[]string{"old", "other"}})
	site.AddLink(site.Admin, "three", links.Fields{Tags: &[]string{"old", "new"}})
	allTags := func() string {
		var all [][]string
		for _, code := range []string{"one", "two", "three"} {
			l, err := site.Links.Get(t.Context(), site.Admin, link.Ref{Code: code})
			servicetest.Check(t, err)
			all = append(all, l.Tags)
		}
		return fmt.Sprint(all)
	}
	rename := func(from, to string, merge bool) (tags.RenameResult, error) {
		request := tags.RenameRequest{Tag: tags.Ref{Name: from}, NewName: to, Merge: merge}
		return site.Tags.Rename(t.Context(), ana, request)
	}

	result, err := rename("old", " new ", false)
	servicetest.Check(t, err)
	apitest.Equal(t, "the result", result, tags.RenameResult{BulkResult: links.BulkResult{Matched: 2, Changed: 2}})
	apitest.Equal(t, "after the rename", allTags(), "[[a new z] [new other] [old new]]")

	_, err = rename("old", "any", true)
	apitest.Equal(t, "another owner's tag is unknown", errors.Is(err, tags.ErrNotFound), true)
	_, err = rename("new", "other", false)
	apitest.Equal(t, "the name exists", errors.Is(err, tags.ErrExists), true)
	result, err = rename("new", "other", true)
	servicetest.Check(t, err)
	apitest.Equal(t, "merged", result.Merged, true)
	apitest.Equal(t, "after the merge", allTags(), "[[a other z] [other] [old new]]")

	_, err = site.Tags.Delete(t.Context(), ana, tags.DeleteRequest{Tag: tags.Ref{Name: "other"}})
	servicetest.Check(t, err)
	apitest.Equal(t, "after the delete", allTags(), "[[a z] [] [old new]]")
}

func TestShareFollowsARenameAndNeverComesToShowMore(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		site := servicetest.On(t, db)
		ana := site.AddMember("ana")
		ben := site.AddMember("ben")
		site.AddLink(ana, "one", links.Fields{Tags: &[]string{"old", "kept"}})
		site.AddLink(ben, "two", links.Fields{Tags: &[]string{"old"}})
		site.AddLink(ben, "three", links.Fields{Tags: &[]string{"new"}})
		for _, p := range []auth.Principal{ana, ben} {
			for _, tag := range []string{"old", "new", "kept"} {
				name := p.Account.Name + "-" + tag
				created := &share.Share{Name: name, Owner: p.Account, Tag: tag}
				servicetest.Check(t, db.Shares.Create(t.Context(), audit.Server(), created, []byte(name)))
			}
		}
		list := func() (all []string) {
			oldestFirst := sqldb.ShareQuery{Owners: auth.AllOwners(), Reverse: true, Limit: 9}
			found, err := db.Shares.List(t.Context(), oldestFirst)
			servicetest.Check(t, err)
			for _, s := range found {
				all = append(all, s.Name+":"+s.Tag)
			}
			return all
		}
		before := list()

		request := tags.RenameRequest{Tag: tags.Ref{Name: "old"}, NewName: "new", Merge: true, DryRun: true}
		_, err := site.Tags.Rename(t.Context(), site.Admin, request)
		servicetest.Check(t, err)
		apitest.Equal(t, "after a dry run", list(), before)

		// This renames Ana's tag, and merges Ben's.
		request.DryRun = false
		_, err = site.Tags.Rename(t.Context(), site.Admin, request)
		servicetest.Check(t, err)
		apitest.Equal(t, "after the rename", list(), []string{"ana-old:new", "ana-kept:kept", "ben-kept:kept"})

		_, err = site.Tags.Delete(t.Context(), ana, tags.DeleteRequest{Tag: tags.Ref{Name: "kept"}})
		servicetest.Check(t, err)
		apitest.Equal(t, "after the delete", list(), []string{"ana-old:new", "ben-kept:kept"})
	})
}

func TestShareKeepsItsTagIfARenameChangesNoLink(t *testing.T) {
	t.Parallel()
	site := servicetest.New(t)
	ana := site.AddMember("ana")
	site.AddLink(ana, "one", links.Fields{Tags: &[]string{"old"}})
	_, err := site.Links.Edit(t.Context(), site.Admin, link.Ref{Code: "one"}, links.Fields{Locked: new(true)})
	servicetest.Check(t, err)
	created := &share.Share{Owner: ana.Account, Tag: "old"}
	servicetest.Check(t, site.DB.Shares.Create(t.Context(), audit.Server(), created, []byte("hash")))

	result, err := site.Tags.Rename(t.Context(), ana, tags.RenameRequest{Tag: tags.Ref{Name: "old"}, NewName: "new"})
	servicetest.Check(t, err)
	apitest.Equal(t, "the links that changed", result.Changed, 0)
	found, err := site.DB.Shares.Get(t.Context(), created.ID)
	servicetest.Check(t, err)
	apitest.Equal(t, "the share's tag", found.Tag, "old")
}

func TestShareStaysUntilItsTagIsDeleted(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		site := servicetest.On(t, db)
		ana := site.AddMember("ana")
		for _, code := range []string{"free", "locked"} {
			site.AddLink(ana, code, links.Fields{Tags: &[]string{"old", "other"}})
		}
		setLock := func(locked bool) {
			_, err := site.Links.Edit(t.Context(), site.Admin, link.Ref{Code: "locked"}, links.Fields{Locked: &locked})
			servicetest.Check(t, err)
		}
		for _, tag := range []string{"old", "other"} {
			created := &share.Share{Owner: ana.Account, Tag: tag}
			servicetest.Check(t, db.Shares.Create(t.Context(), audit.Server(), created, []byte(tag)))
		}
		deleteTag := func(name string) (sharesLeft int, deleteErr error) {
			_, deleteErr = site.Tags.Delete(t.Context(), ana, tags.DeleteRequest{Tag: tags.Ref{Name: name}})
			found, err := db.Shares.List(t.Context(), sqldb.ShareQuery{Owners: auth.AllOwners(), Limit: 9})
			servicetest.Check(t, err)
			return len(found), deleteErr
		}

		setLock(true)
		left, err := deleteTag("old")
		servicetest.Check(t, err)
		apitest.Equal(t, "the shares while a locked link keeps the tag", left, 2)

		setLock(false)
		left, err = deleteTag("old")
		servicetest.Check(t, err)
		apitest.Equal(t, "the shares after the delete", left, 1)

		site.Links.StopBulk()
		left, err = deleteTag("other")
		apitest.Equal(t, "the delete fails while the server stops", err != nil, true)
		apitest.Equal(t, "the shares after a failed delete", left, 1)
	})
}
