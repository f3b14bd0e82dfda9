package sqldb_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestUploadComesBackWholeToItsUserOrNotAtAll(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		ctx, before := t.Context(), time.Now().Add(-time.Minute)
		files := []sqldb.UploadedFile{
			{Name: "large.csv", Content: bytes.Repeat([]byte("\x00\xff,"), 1<<20)},
			{Name: "empty.csv"},
			{Name: "large.csv", Content: []byte("a")},
		}
		check(t, s.Uploads.Save(ctx, 1, "id", files))
		found := func(user int64, since time.Time) []sqldb.UploadedFile {
			got, err := s.Uploads.Find(ctx, user, "id", since)
			check(t, err)
			return got
		}
		isSame := func(a, b sqldb.UploadedFile) bool { return a.Name == b.Name && bytes.Equal(a.Content, b.Content) }
		if !slices.EqualFunc(found(1, before), files, isSame) {
			t.Error("the files came back changed")
		}
		if found(2, before) != nil || found(1, time.Now().Add(time.Minute)) != nil {
			t.Error("another user's upload, or one that is too old, was found")
		}

		_, err := s.Uploads.Prune(ctx, time.Now().Add(time.Minute))
		check(t, err)
		if found(1, before) != nil {
			t.Error("an upload that is being pruned was found")
		}
		check(t, s.Uploads.Delete(ctx, 1))
		if more, err := s.Uploads.Prune(ctx, time.Now().Add(time.Minute)); more || err != nil {
			t.Errorf("after the delete there is more: %t, %v", more, err)
		}
	})
}
