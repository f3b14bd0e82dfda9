package sqldb

import (
	"context"
	"slices"
	"time"
)

// UploadStore keeps uploaded files between the dry run of an import and the real one.
type UploadStore struct {
	*engine
}

// UploadLifetime is how long an upload waits to be imported.
const UploadLifetime = time.Hour

// uploadChunkBytes bounds how long storing or deleting an upload keeps other writes waiting.
const uploadChunkBytes = 1 << 20

// UploadedFile is a file that waits in the database, so that any node can import it.
type UploadedFile struct {
	Name    string
	Content []byte
}

// Save stores files under an ID. It takes many transactions, so the ID must not
// be used until it returns.
func (s *UploadStore) Save(ctx context.Context, user int64, id string, files []UploadedFile) error {
	now, position := time.Now().UnixMilli(), 0
	for number, file := range files {
		chunks := slices.Collect(slices.Chunk(file.Content, uploadChunkBytes))
		if len(chunks) == 0 {
			chunks = [][]byte{{}}
		}
		for _, chunk := range chunks {
			_, err := affected(ctx, s.writes, `
				INSERT INTO upload_chunks (user_id, upload_id, position, file_number, file_name, uploaded_at, content)
				VALUES ($1, $2, $3, $4, $5, $6, $7)`, user, id, position, number, file.Name, now, chunk)
			if err != nil {
				return wrap("save upload", err)
			}
			position++
		}
	}
	return nil
}

// Find returns the files of an upload, or none if it is older than since or is being deleted.
func (s *UploadStore) Find(ctx context.Context, user int64, id string, since time.Time) ([]UploadedFile, error) {
	var files []UploadedFile
	next, isWhole := 0, true
	err := each(ctx, s.reads, func(row scanner) error {
		var (
			position, number int
			chunk            UploadedFile
		)
		if err := row.Scan(&position, &number, &chunk.Name, &chunk.Content); err != nil {
			return err
		}
		isWhole = isWhole && position == next
		next++
		if number < len(files) {
			files[number].Content = append(files[number].Content, chunk.Content...)
		} else {
			files = append(files, chunk)
		}
		return nil
	}, `SELECT position, file_number, file_name, content FROM upload_chunks
		WHERE user_id = $1 AND upload_id = $2 AND uploaded_at >= $3 ORDER BY position`, user, id, since.UnixMilli())
	if err != nil || !isWhole {
		return nil, wrap("read upload", err)
	}
	return files, nil
}

// Delete removes all of a user's uploads.
func (s *UploadStore) Delete(ctx context.Context, user int64) error {
	for {
		more, err := s.deleteFirstChunk(ctx, `user_id = $1`, user)
		if !more || err != nil {
			return err
		}
	}
}

// Prune removes a part of the uploads from before a time, and reports whether there may be more.
func (s *UploadStore) Prune(ctx context.Context, before time.Time) (more bool, err error) {
	return s.deleteFirstChunk(ctx, `uploaded_at < $1`, before.UnixMilli())
}

// deleteFirstChunk goes from the start of an upload, so that Upload can tell that a part is missing.
func (s *UploadStore) deleteFirstChunk(ctx context.Context, condition string, value int64) (found bool, err error) {
	n, err := affected(ctx, s.writes, `
		DELETE FROM upload_chunks WHERE (user_id, upload_id, position) IN (
			SELECT user_id, upload_id, position FROM upload_chunks WHERE `+condition+`
			ORDER BY user_id, upload_id, position LIMIT 1)`, value)
	if n > 0 {
		s.logErasure.request()
	}
	return n > 0, wrap("delete upload", err)
}
