package sqldb

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sort"

	"atajo/internal/lib/trigram"
)

const (
	// searchPageBits is how many bits of a page's ID are its number within the segment.
	searchPageBits = 20
	// positionsPerPage keeps a page of positions at about the size of one of trigrams.
	positionsPerPage = 60
	// positionSize is the size of a stored position: its time and its ID, in eight bytes each.
	positionSize = 16
)

// errPageMissing means that a segment was replaced after it had been listed.
var errPageMissing = errors.New("a page of the search index is missing")

// searchSegment is a row of search_segments. The documents of a segment are links, newest first.
type searchSegment struct {
	trigram.Segment
	id                 int64
	size               int64
	newestAt, oldestAt int64
}

const searchSegmentColumns = `id, links, size, term_pages, filter_pages, newest_at, oldest_at`

func scanSearchSegment(row scanner) (g searchSegment, err error) {
	err = row.Scan(&g.id, &g.Documents, &g.size, &g.TermPages, &g.FilterPages, &g.newestAt, &g.oldestAt)
	return g, err
}

// readSearchSegments returns the live segments.
func readSearchSegments(ctx context.Context, q querier) ([]searchSegment, error) {
	return collect(ctx, q, scanSearchSegment,
		`SELECT `+searchSegmentColumns+` FROM search_segments WHERE state = 'live'`)
}

// start returns a position that comes before all of the segment's links in a direction.
func (g searchSegment) start(d direction) Position {
	if d == ascending {
		return Position{Rank: g.oldestAt, ID: math.MinInt64}
	}
	return Position{Rank: g.newestAt, ID: math.MaxInt64}
}

// spanned returns those of some positions, which are newest first, that lie in the segment's range of time.
func (g searchSegment) spanned(positions []Position) []Position {
	first, _ := slices.BinarySearchFunc(positions, g.start(descending), descending.compare)
	end, _ := slices.BinarySearchFunc(positions, g.start(ascending), descending.compare)
	return positions[first:end]
}

func searchPageID(segment int64, page int) int64 { return segment<<searchPageBits + int64(page) }

// readSearchPages returns the pages with the given IDs, in the same order, or errPageMissing.
func readSearchPages(ctx context.Context, q querier, d *dialect, ids []int64) ([][]byte, error) {
	found := make(map[int64][]byte, len(ids))
	err := each(ctx, q, func(row scanner) error {
		var (
			id   int64
			data []byte
		)
		err := row.Scan(&id, &data)
		found[id] = data
		return err
	}, `SELECT id, data FROM search_pages WHERE id `+d.inIntegerArray, jsonArray(ids))
	if err != nil {
		return nil, err
	}

	pages := make([][]byte, len(ids))
	for i, id := range ids {
		page, ok := found[id]
		if !ok {
			return nil, errPageMissing
		}
		pages[i] = page
	}
	return pages, nil
}

// readBackfill returns the position below which links are not indexed yet, or nil if there is none.
func readBackfill(ctx context.Context, q querier) (*Position, error) {
	position, err := scanPosition(q.QueryRowContext(ctx, `SELECT created_at, link_id FROM search_backfill`))
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return &position, err
}

func scanPosition(row scanner) (p Position, err error) {
	err = row.Scan(&p.Rank, &p.ID)
	return p, err
}

func encodePositions(positions []Position) []byte {
	page := make([]byte, 0, positionSize*len(positions))
	for _, p := range positions {
		page = binary.LittleEndian.AppendUint64(page, uint64(p.Rank))
		page = binary.LittleEndian.AppendUint64(page, uint64(p.ID))
	}
	return page
}

func decodePosition(encoded []byte) Position {
	return Position{
		Rank: int64(binary.LittleEndian.Uint64(encoded)),
		ID:   int64(binary.LittleEndian.Uint64(encoded[positionSize/2:])),
	}
}

// positionReader finds the links that a segment's documents stand for. It keeps the pages that it has read.
type positionReader struct {
	db      querier
	dialect *dialect
	segment searchSegment
	pages   map[int64][]byte
}

func newPositionReader(db querier, d *dialect, segment searchSegment) *positionReader {
	return &positionReader{db: db, dialect: d, segment: segment, pages: map[int64][]byte{}}
}

func (r *positionReader) pageOf(document uint32) int64 {
	return searchPageID(r.segment.id, r.segment.PageCount()+int(document/positionsPerPage))
}

// read returns the position of each of some documents.
func (r *positionReader) read(ctx context.Context, documents []uint32) ([]Position, error) {
	if err := r.loadPages(ctx, documents); err != nil {
		return nil, err
	}
	positions := make([]Position, len(documents))
	for i, document := range documents {
		page := r.pages[r.pageOf(document)]
		offset := int(document % positionsPerPage * positionSize)
		if offset+positionSize > len(page) {
			return nil, errors.New("a page of the search index is too short")
		}
		positions[i] = decodePosition(page[offset:])
	}
	return positions, nil
}

func (r *positionReader) loadPages(ctx context.Context, documents []uint32) error {
	var ids []int64
	for _, document := range documents {
		if id := r.pageOf(document); r.pages[id] == nil {
			ids = append(ids, id)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	ids = slices.Compact(ids)
	pages, err := readSearchPages(ctx, r.db, r.dialect, ids)
	for i, page := range pages {
		r.pages[ids[i]] = page
	}
	return err
}

// readAll returns the positions of all links in the segment, newest first.
func (r *positionReader) readAll(ctx context.Context) ([]Position, error) {
	documents := make([]uint32, r.segment.Documents)
	for i := range documents {
		documents[i] = uint32(i)
	}
	return r.read(ctx, documents)
}

// countWhile returns the number of documents at the start of a list whose positions meet a condition, which none of
// the later ones may meet. It is a binary search.
func (r *positionReader) countWhile(
	ctx context.Context, documents []uint32, condition func(Position) bool,
) (count int, err error) {
	count = sort.Search(len(documents), func(i int) bool {
		var positions []Position
		if err == nil {
			positions, err = r.read(ctx, documents[i:i+1])
		}
		return err != nil || !condition(positions[0])
	})
	return count, err
}
