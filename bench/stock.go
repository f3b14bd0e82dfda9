//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/code"
	product "atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// The make-up of a stock. A share is the chance of each link.
const (
	stockMembers = 50
	stockTags    = 200
	taggedShare  = 0.3
	titledShare  = 0.3
	clickedShare = 0.2

	stockChunk = 1000
)

// A stock is an installation whose links are written straight to its tables, in
// the rows that creates would have left. Owners and tags are Zipf.
type stock struct {
	lab         *lab
	engine      string
	data        string // the servers' folder
	databaseURL string // empty for SQLite
	rng         *rand.Rand
	members     []auth.User
	tags        []string

	size   int
	totals int64          // clicks
	sample []link         // spread evenly over the links of the last growth
	early  sqldb.Position // of a link near the end of the list
}

// newStock returns an installation with members and no links.
func (l *lab) newStock(ctx context.Context, databaseURL string) (s *stock, err error) {
	s = &stock{lab: l, engine: "PostgreSQL", databaseURL: databaseURL, rng: l.random()}
	if databaseURL == "" {
		s.engine = "SQLite"
	}
	if s.data, err = l.mkdir("stock"); err != nil {
		return nil, err
	}
	for range stockTags {
		s.tags = append(s.tags, randomWord(s.rng, 5+s.rng.IntN(8)))
	}
	db, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	for i := range stockMembers {
		member, err := db.Users.Create(ctx, fmt.Sprint("member-", i), auth.RoleMember)
		if err != nil {
			return nil, err
		}
		s.members = append(s.members, member)
	}
	return s, nil
}

func (s *stock) file() string { return filepath.Join(s.data, "atajo.db") }

func (s *stock) open(ctx context.Context) (*sqldb.DB, error) {
	if s.databaseURL == "" {
		return sqldb.OpenSQLite(ctx, s.file(), sqldb.MayCreate)
	}
	return sqldb.OpenPostgres(ctx, sqldb.Postgres{URL: s.databaseURL}, sqldb.MayCreate)
}

// serve starts a server, which must be gone again before the next growth.
func (s *stock) serve(ctx context.Context, extra ...string) (*atajo, error) {
	args := []string{"--base-url", "http://" + clusterHost, "--trusted-proxies", "127.0.0.1/32"}
	if s.databaseURL != "" {
		args = append(args, "--database", s.databaseURL)
	}
	a, err := s.lab.startAtajoIn(ctx, s.data, append(args, extra...)...)
	if err == nil {
		a.host = clusterHost
	}
	return a, err
}

// grow adds links until it has written size in all, and keeps a sample of the new ones.
func (s *stock) grow(ctx context.Context, size, sampleSize int) (err error) {
	db, err := s.open(ctx)
	if err != nil {
		return err
	}
	encoder, encoderErr := code.New(db.Installation().CodeKey, 7)
	firstID, idErr := db.Links.ReserveIDs(ctx, 0) // the start of a run of IDs, as a server would have
	if err := errors.Join(encoderErr, idErr, db.Close()); err != nil {
		return err
	}
	added := size - s.size
	bulk, err := s.openBulk(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, bulk.finish(ctx)) }()

	s.sample = nil
	for done := 0; done < added; done += stockChunk {
		var links, tagged, totals [][]any
		now := time.Now().UnixMilli()
		for i := done; i < min(done+stockChunk, added); i++ {
			id, owner, url := firstID+int64(i), s.members[s.popular(stockMembers)].ID, randomTarget(s.rng)
			key, err := encoder.Encode(id)
			if err != nil {
				return err
			}
			title, tags := s.describe()
			lines := strings.Join(tags, "\n")
			// Any number takes the room of the hash by which a link is reused.
			links = append(links, []any{id, product.DefaultDomain, key, key, int64(product.Generated), owner, now, s.rng.Int64(),
				false, false, title, lines, strings.TrimSpace(title + "\n" + lines), url, ""})
			for _, tag := range tags {
				tagged = append(tagged, []any{tag, now, id, owner})
			}
			if s.rng.Float64() < clickedShare {
				clicks := int64(1 / (s.rng.Float64() + 1e-6)) // Pareto
				totals, s.totals = append(totals, []any{id, clicks}), s.totals+clicks
			}
			if i*sampleSize/added == len(s.sample) {
				s.sample = append(s.sample, link{Code: key, URL: url})
			}
			if s.size == 0 && i == added/10 {
				s.early = sqldb.Position{Rank: now, ID: id}
			}
		}
		if err := errors.Join(
			bulk.insert(ctx, "links", "id,domain_id,key,code,kind,owner_id,created_at,reuse_hash,disabled,locked,title,tags,words,url,options", links),
			bulk.insert(ctx, "link_tags", "tag,created_at,link_id,owner_id", tagged),
			bulk.insert(ctx, "link_totals", "link_id,clicks", totals),
		); err != nil {
			return err
		}
	}
	s.size = size
	return nil
}

// describe returns a title and tags in lower case, either of which may be empty.
func (s *stock) describe() (title string, tags []string) {
	if s.rng.Float64() < titledShare {
		title = randomWord(s.rng, 7) + " " + randomWord(s.rng, 4) + " " + randomWord(s.rng, 3+s.rng.IntN(15))
	}
	if s.rng.Float64() < taggedShare {
		first, second := s.popular(stockTags), s.popular(stockTags)
		if tags = []string{s.tags[first]}; second < first {
			tags = append(tags, s.tags[second])
		}
	}
	return title, tags
}

// popular returns an index below n, the k-th about in proportion to 1/k.
func (s *stock) popular(n int) int { return int(math.Pow(float64(n+1), s.rng.Float64())) - 1 }
