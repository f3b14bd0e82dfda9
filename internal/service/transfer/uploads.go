package transfer

import (
	"context"
	"crypto/rand"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// UploadedFile is a file that was uploaded to the dashboard. It is kept in the database after a dry run or an error,
// so that the user can import it on any node without uploading it again.
type UploadedFile = sqldb.UploadedFile

// SaveUpload stores files for an hour, in place of the principal's earlier ones, and returns their ID.
func (s *Service) SaveUpload(ctx context.Context, p auth.Principal, files []UploadedFile) (string, error) {
	if err := s.DeleteUpload(ctx, p); err != nil {
		return "", err
	}
	id := rand.Text()
	return id, s.db.Uploads.Save(ctx, p.Account.ID, id, files)
}

// GetUpload returns the files that the principal has saved under an ID.
func (s *Service) GetUpload(ctx context.Context, p auth.Principal, id string) ([]UploadedFile, error) {
	if err := authz.Authorize(p, authz.ImportLinks); err != nil {
		return nil, err
	}
	errExpired := errs.Invalid("",
		"the upload has been imported or replaced, or is over an hour old; choose the file again")
	if !link.Storable(id) {
		return nil, errExpired
	}
	files, err := s.db.Uploads.Find(ctx, p.Account.ID, id, time.Now().Add(-sqldb.UploadLifetime))
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, errExpired
	}
	return files, nil
}

// DeleteUpload deletes the files that the principal has saved.
func (s *Service) DeleteUpload(ctx context.Context, p auth.Principal) error {
	if err := authz.Authorize(p, authz.ImportLinks); err != nil {
		return err
	}
	return s.db.Uploads.Delete(ctx, p.Account.ID)
}
