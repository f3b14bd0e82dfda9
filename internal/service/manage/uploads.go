package manage

import (
	"context"
	"crypto/rand"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// UploadedFile is a file that an admin has tried to import, and may import next.
type UploadedFile = sqldb.UploadedFile

// KeepUpload stores files for a while, in place of the caller's earlier ones, and returns their ID.
func (m *Manager) KeepUpload(ctx context.Context, c auth.Principal, files []UploadedFile) (id string, err error) {
	if err := m.DropUpload(ctx, c); err != nil {
		return "", err
	}
	id = rand.Text()
	return id, m.store.Uploads.Save(ctx, c.User.ID, id, files)
}

// Upload returns the files that the caller has kept under an ID.
func (m *Manager) Upload(ctx context.Context, c auth.Principal, id string) (files []UploadedFile, err error) {
	if err := Require(c, auth.ScopeAdmin); err != nil {
		return nil, err
	}
	if link.Storable(id) {
		files, err = m.store.Uploads.Find(ctx, c.User.ID, id, time.Now().Add(-sqldb.UploadLifetime))
	}
	if err == nil && len(files) == 0 {
		return nil, errs.Invalid("", "the upload has been imported or replaced, or is over an hour old; choose the file again")
	}
	return files, err
}

// DropUpload deletes the files that the caller has kept.
func (m *Manager) DropUpload(ctx context.Context, c auth.Principal) error {
	if err := Require(c, auth.ScopeAdmin); err != nil {
		return err
	}
	return m.store.Uploads.Delete(ctx, c.User.ID)
}
