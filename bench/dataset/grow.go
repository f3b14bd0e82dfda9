package dataset

import (
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"atajo/internal/core/code"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// The probabilities that a generated link has tags, a title and clicks.
const (
	taggedProbability  = 0.3
	titledProbability  = 0.3
	clickedProbability = 0.2
)

const (
	// chunkSize is the number of links in one bulk insert. They share a creation time.
	chunkSize = 1000
	// codeLength is the length of the generated codes.
	codeLength = 7
)

// The columns that Grow fills in each table, in the order of a row's values.
const (
	linkColumns = "id,domain_id,key,code,kind,owner_id,created_at,reuse_hash," +
		"disabled,locked,title,tags,words,url,options"
	tagColumns   = "tag,created_at,link_id,owner_id"
	totalColumns = "link_id,clicks"
)

// Grow adds links until it has written size in all, and replaces Sample with sampleSize of the new ones. No server may
// be running on the database.
func (d *Database) Grow(ctx context.Context, size, sampleSize int) error {
	if err := d.addLinks(ctx, size, sampleSize); err != nil {
		return err
	}
	return d.indexLinks(ctx)
}

func (d *Database) addLinks(ctx context.Context, size, sampleSize int) (err error) {
	encoder, firstID, err := d.reserveCodes(ctx)
	if err != nil {
		return err
	}
	loader, err := d.openBulkLoader(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, loader.finish(ctx)) }()

	added := size - d.Size
	d.Sample = nil
	for start := 0; start < added; start += chunkSize {
		rows := chunk{createdAt: time.Now().UnixMilli()}
		for i := start; i < min(start+chunkSize, added); i++ {
			id := firstID + int64(i)
			shortCode, err := encoder.Encode(id)
			if err != nil {
				return err
			}
			url := d.generateLink(&rows, id, shortCode)

			if i*sampleSize/added == len(d.Sample) {
				d.Sample = append(d.Sample, Link{Code: shortCode, URL: url})
			}
			if d.Size == 0 && i == added/10 {
				d.DeepPosition = sqldb.Position{Rank: rows.createdAt, ID: id}
			}
		}
		if err := rows.insert(ctx, loader); err != nil {
			return err
		}
	}
	d.Size = size
	return nil
}

// reserveCodes returns the installation's encoder of IDs into codes, and the first of a run of consecutive IDs, which
// it obtains as a newly started server does.
func (d *Database) reserveCodes(ctx context.Context) (encoder *code.Encoder, firstID int64, err error) {
	db, err := d.open(ctx)
	if err != nil {
		return nil, 0, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	encoder, err = code.New(db.Installation().CodeKey, codeLength)
	if err != nil {
		return nil, 0, err
	}
	firstID, err = db.Links.ReserveIDs(ctx, 0)
	return encoder, firstID, err
}

// chunk holds the rows of up to chunkSize links, for each of the tables that a link is stored in.
type chunk struct {
	createdAt int64 // Unix time in milliseconds
	links     [][]any
	tags      [][]any
	totals    [][]any
}

func (c *chunk) insert(ctx context.Context, loader bulkLoader) error {
	if err := loader.insert(ctx, "links", linkColumns, c.links); err != nil {
		return err
	}
	if err := loader.insert(ctx, "link_tags", tagColumns, c.tags); err != nil {
		return err
	}
	return loader.insert(ctx, "link_totals", totalColumns, c.totals)
}

// generateLink adds the rows of one random link to the chunk, and returns the link's URL.
func (d *Database) generateLink(rows *chunk, id int64, shortCode string) string {
	ownerID := d.Members[d.zipfIndex(memberCount)].ID
	url := RandomURL(d.Rand)
	title := d.randomTitle()
	tags := d.randomTags()
	tagLines := strings.Join(tags, "\n")
	searchWords := strings.TrimSpace(title + "\n" + tagLines)
	// The real value is a hash by which a create finds a link to reuse. A random number takes the same space.
	reuseHash := d.Rand.Int64()
	const (
		disabled = false
		locked   = false
		options  = ""
	)

	rows.links = append(rows.links, []any{
		id, link.DefaultDomain, shortCode, shortCode, int64(link.Generated), ownerID, rows.createdAt, reuseHash,
		disabled, locked, title, tagLines, searchWords, url, options,
	})
	for _, tag := range tags {
		rows.tags = append(rows.tags, []any{tag, rows.createdAt, id, ownerID})
	}
	if d.Rand.Float64() < clickedProbability {
		// Click totals follow a Pareto distribution, up to a million.
		clicks := int64(1 / (d.Rand.Float64() + 1e-6))
		rows.totals = append(rows.totals, []any{id, clicks})
		d.Clicks += clicks
	}
	return url
}

// randomTitle returns three lower-case words, or "" for a link without a title.
func (d *Database) randomTitle() string {
	if d.Rand.Float64() >= titledProbability {
		return ""
	}
	return RandomWord(d.Rand, 7) + " " + RandomWord(d.Rand, 4) + " " + RandomWord(d.Rand, 3+d.Rand.IntN(15))
}

// randomTags returns up to two distinct lower-case tags.
func (d *Database) randomTags() []string {
	if d.Rand.Float64() >= taggedProbability {
		return nil
	}
	first := d.zipfIndex(tagCount)
	second := d.zipfIndex(tagCount)
	if second < first {
		return []string{d.Tags[first], d.Tags[second]}
	}
	return []string{d.Tags[first]}
}

// zipfIndex returns an index below n. The probability of the k-th index is roughly proportional to 1/k.
func (d *Database) zipfIndex(n int) int {
	return int(math.Pow(float64(n+1), d.Rand.Float64())) - 1
}
