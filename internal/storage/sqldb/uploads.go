package sqldb

import (
	"context"
	"slices"
	"time"
)

// UploadLifetime is how long an upload is kept while it waits to be imported.
const UploadLifetime = time.Hour

// uploadChunkBytes is the size of the chunks in which files are stored. Each chunk is written and deleted in a
// transaction of its own, so this bounds how long an upload blocks other writes.
const uploadChunkBytes = 1 << 20

// UploadStore keeps uploaded files between the dry run of an import and the real run. They are kept in the database so
// that any node can do the real run.
type UploadStore struct {
	*engine
}

// UploadedFile is one file of an upload.
type UploadedFile struct {
	Name    string
	Content []byte
}

// Save stores a user's files under an ID. It uses many transactions, so the ID must not be used until Save returns.
func (s *UploadStore) Save(ctx context.Context, user int64, id string, files []UploadedFile) error {
	now := time.Now().UnixMilli()
	position := 0 // counts the chunks of all files together
	for fileNumber, file := range files {
		chunks := slices.Collect(slices.Chunk(file.Content, uploadChunkBytes))
		if len(chunks) == 0 {
			chunks = [][]byte{{}} // An empty file still needs a row for its name.
		}
		for _, chunk := range chunks {
			_, err := s.writes.ExecContext(ctx, `
				INSERT INTO upload_chunks (user_id, upload_id, position, file_number, file_name, uploaded_at, content)
				VALUES ($1, $2, $3, $4, $5, $6, $7)`,
				user, id, position, fileNumber, file.Name, now, chunk)
			if err != nil {
				return wrap("save upload", err)
			}
			position++
		}
	}
	return nil
}

// Find returns the files of a user's upload. It returns nil if the upload does not exist, was saved before since, or is
// partly deleted.
func (s *UploadStore) Find(ctx context.Context, user int64, id string, since time.Time) ([]UploadedFile, error) {
	var (
		files        []UploadedFile
		nextPosition int
		missesChunks bool
	)
	addChunk := func(row scanner) error {
		var (
			position, fileNumber int
			chunk                UploadedFile
		)
		if err := row.Scan(&position, &fileNumber, &chunk.Name, &chunk.Content); err != nil {
			return err
		}
		if position != nextPosition {
			missesChunks = true
		}
		nextPosition++
		if fileNumber < len(files) {
			files[fileNumber].Content = append(files[fileNumber].Content, chunk.Content...)
		} else {
			files = append(files, chunk)
		}
		return nil
	}
	err := each(ctx, s.reads, addChunk, `
		SELECT position, file_number, file_name, content FROM upload_chunks
		WHERE user_id = $1 AND upload_id = $2 AND uploaded_at >= $3 ORDER BY position`,
		user, id, since.UnixMilli())
	if err != nil {
		return nil, wrap("read upload", err)
	}
	if missesChunks {
		return nil, nil
	}
	return files, nil
}

// Delete deletes all of a user's uploads.
func (s *UploadStore) Delete(ctx context.Context, user int64) error {
	for {
		found, err := s.deleteFirstChunk(ctx, `user_id = $1`, user)
		if err != nil || !found {
			return err
		}
	}
}

// Prune deletes one chunk of the uploads from before the given time, and reports whether there may be more.
func (s *UploadStore) Prune(ctx context.Context, before time.Time) (more bool, err error) {
	return s.deleteFirstChunk(ctx, `uploaded_at < $1`, before.UnixMilli())
}

// deleteFirstChunk deletes the first chunk that meets a condition with the argument $1. An upload must be deleted from
// its start, because Find could not detect that chunks are missing at the end.
func (s *UploadStore) deleteFirstChunk(ctx context.Context, condition string, arg int64) (found bool, err error) {
	deleted, err := s.execRetrying(ctx, retryKey{operation: "delete upload", id: arg}, `
		DELETE FROM upload_chunks WHERE `+s.dialect.limitLockWait+` AND (user_id, upload_id, position) IN (
			SELECT user_id, upload_id, position FROM upload_chunks WHERE `+condition+`
			ORDER BY user_id, upload_id, position LIMIT 1)`, arg)
	if err != nil || deleted == 0 {
		return false, wrap("delete upload", err)
	}
	s.eraser.request()
	return true, nil
}
