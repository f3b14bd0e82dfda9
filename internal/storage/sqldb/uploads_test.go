package sqldb_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestUploadIsReturnedWholeToItsUserOrNotAtAll(t *testing.T) {
	const user, otherUser = 1, 2
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ctx := t.Context()
		beforeUpload := time.Now().Add(-time.Minute)
		files := []sqldb.UploadedFile{
			{Name: "large.csv", Content: bytes.Repeat([]byte("\x00\xff,"), 1<<20)}, // three chunks
			{Name: "empty.csv"},
			{Name: "large.csv", Content: []byte("a")},
		}
		check(t, db.Uploads.Save(ctx, user, "id", files))
		afterUpload := time.Now().Add(time.Minute)

		find := func(user int64, since time.Time) []sqldb.UploadedFile {
			got, err := db.Uploads.Find(ctx, user, "id", since)
			check(t, err)
			return got
		}
		sameFile := func(a, b sqldb.UploadedFile) bool { return a.Name == b.Name && bytes.Equal(a.Content, b.Content) }
		if !slices.EqualFunc(find(user, beforeUpload), files, sameFile) {
			t.Error("the files came back changed")
		}
		if find(otherUser, beforeUpload) != nil {
			t.Error("another user's upload was found")
		}
		if find(user, afterUpload) != nil {
			t.Error("an upload that is too old was found")
		}

		// One call of Prune deletes only one chunk.
		_, err := db.Uploads.Prune(ctx, afterUpload)
		check(t, err)
		if find(user, beforeUpload) != nil {
			t.Error("a partly pruned upload was found")
		}

		check(t, db.Uploads.Delete(ctx, user))
		more, err := db.Uploads.Prune(ctx, afterUpload)
		if err != nil || more {
			t.Errorf("Prune after Delete = %t, %v; want nothing left", more, err)
		}
	})
}
