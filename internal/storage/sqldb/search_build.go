package sqldb

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"atajo/internal/core/link"
	"atajo/internal/core/search"
	"atajo/internal/lib/background"
	"atajo/internal/lib/trigram"
)

const (
	// indexReadBatch is how many links one statement reads for a segment.
	indexReadBatch = 500
	// sizePerLink is what a link adds to a segment's size beside its text.
	sizePerLink = 48
)

// builtSegment is a segment in memory.
type builtSegment struct {
	positions []Position // of its documents, newest first
	size      int64
	index     trigram.Pages
}

// segmentBuilder holds the state of one call of buildSegment.
type segmentBuilder struct {
	builtSegment
	trigrams *trigram.Builder
	maxSize  int64
}

func (b *segmentBuilder) isFull() bool { return b.size >= b.maxSize }

// buildSegment indexes the links at some positions, which are newest first, until the segment reaches maxSize. It
// leaves out deleted links. last is the position up to which it got.
func (s *SearchStore) buildSegment(
	ctx context.Context, positions []Position, maxSize int64,
) (segment builtSegment, last Position, err error) {
	b := &segmentBuilder{trigrams: trigram.NewBuilder(), maxSize: maxSize}
	for batch := range slices.Chunk(positions, indexReadBatch) {
		var outdated [][]any
		priority := background.KeepUp
		if s.busy.Load() {
			priority = background.CanWait
		}
		err := background.Run(priority, func() (err error) {
			outdated, err = s.addLinks(ctx, b, batch)
			return err
		})
		if err != nil {
			return builtSegment{}, Position{}, err
		}
		if err := s.updateWords(ctx, outdated); err != nil {
			return builtSegment{}, Position{}, err
		}
		if b.isFull() {
			last = b.positions[len(b.positions)-1]
			break
		}
		last = batch[len(batch)-1]
	}
	b.index = b.trigrams.Finish()
	return b.builtSegment, last, nil
}

// addLinks adds links to a segment until it is full. It returns the arguments of updateWords for those whose words
// lack some of what search.StoredWords gives, because an earlier version wrote them.
func (s *SearchStore) addLinks(ctx context.Context, b *segmentBuilder, batch []Position) (outdated [][]any, err error) {
	query := fmt.Sprintf(`
		SELECT p.created_at, p.id, l.code, l.url, l.options, l.title, l.tags, l.words FROM %s %s
		WHERE NOT l.deleted AND l.created_at + 0 = p.created_at ORDER BY p.created_at DESC, p.id DESC`,
		fmt.Sprintf(s.dialect.positionsTable, `$1`), s.dialect.linkOf(`p.id`))

	err = each(ctx, s.reads, func(row scanner) error {
		var (
			position                Position
			l                       link.Link
			options, tags, oldWords string
		)
		err := row.Scan(&position.Rank, &position.ID, &l.Code, &l.URL, &options, &l.Title, &tags, &oldWords)
		if err != nil {
			return err
		}
		if tags != "" {
			l.Tags = strings.Split(tags, tagSeparator)
		}
		// One link with damaged options must not keep all others out of the index.
		if options != "" && json.Unmarshal([]byte(options), &l.Options) != nil {
			l.Options = nil
		}
		words := search.StoredWords(&l)
		// Earlier versions added each imported code, which is no reason to rewrite a row.
		if !strings.HasPrefix(oldWords, words) {
			outdated = append(outdated, []any{words, position.ID, oldWords, l.URL, options})
		}

		text := search.IndexText(&l, words)
		b.trigrams.Add(text)
		b.positions = append(b.positions, position)
		b.size += int64(len(text) + sizePerLink)
		if b.isFull() {
			return errEnough
		}
		return nil
	}, query, positionsJSON(batch))
	return outdated, ignoreEnough(err)
}

// updateWords skips a link that has been edited since it was read. That one is in the queue again.
func (s *SearchStore) updateWords(ctx context.Context, outdated [][]any) error {
	if len(outdated) == 0 {
		return nil
	}
	return s.transact(ctx, s.clicks, func(tx transaction) error {
		_, err := tx.execEach(ctx, `
			UPDATE links SET words = $1
			WHERE id = $2 AND words = $3 AND url = $4 AND options = $5 AND `+s.dialect.limitLockWait, outdated)
		return err
	})
}
