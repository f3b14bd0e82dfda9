package clicks

import (
	"cmp"
	"context"
	"slices"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/service/stats"
	"atajo/internal/storage/sqldb"
)

const (
	// maxBatchClicks is how many Clicks a joiner holds at once.
	maxBatchClicks = 1024
	// maxLookupTargets is how many targets are looked up together. That many of the longest take 8 MiB.
	maxLookupTargets = 256
	// lookupTimeout matters to exports, which have no timeout of their own.
	lookupTimeout = time.Minute
	// maxCacheBytes is the size at which a joiner empties its cache.
	maxCacheBytes = 8 << 20
	// cacheEntryBytes is what an entry of the cache takes, apart from its text.
	cacheEntryBytes = 128
)

// targetKey identifies a target of a link, whether or not the link still has it.
type targetKey = sqldb.FormerTarget

// clickedLink is what the clicks that got one target show of their link.
type clickedLink struct {
	code, domain string
	externalID   string
	target       string // empty if it is no longer known
}

// joiner turns the events of one list or export into Clicks. Its memory depends neither on the number of clicks nor
// on that of links. It is not safe for concurrent use.
type joiner struct {
	db            *sqldb.DB
	owners        auth.Owners
	zone          *time.Location
	defaultDomain string
	emptyNames    emptyNames

	// cache holds nil for a link that is deleted, or does not belong to the owners.
	cache      map[targetKey]*clickedLink
	cacheBytes int
}

func (s *Service) newJoiner(sel selection) *joiner {
	j := &joiner{
		db:            s.config.DB,
		owners:        sel.Owners,
		zone:          sel.zone,
		defaultDomain: s.config.Domains.BaseURL().Domain,
		cache:         map[targetKey]*clickedLink{},
	}
	for _, d := range stats.Dimensions() {
		j.emptyNames[d.ID] = d.EmptyName
	}
	return j
}

// eachBatch passes the Clicks of events to visit, in order. It skips the events of links that are deleted, or that
// somebody else owns by now. It holds no connection while visit runs, and reuses the batch afterwards.
func (j *joiner) eachBatch(ctx context.Context, events []*click.Event, visit func(batch []Click) error) error {
	var batch []Click
	for len(events) > 0 {
		count, err := j.load(ctx, events[:min(len(events), maxBatchClicks)])
		if err != nil {
			return err
		}
		batch = batch[:0]
		for _, e := range events[:count] {
			if l := j.cache[keyOf(e)]; l != nil {
				batch = append(batch, newClick(e, l, j.zone, &j.emptyNames))
			}
		}
		if err := visit(batch); err != nil {
			return err
		}
		events = events[count:]
	}
	return nil
}

func keyOf(e *click.Event) targetKey { return targetKey{LinkID: e.Link, ID: e.Target} }

// load makes sure, with one batch of look-ups, that the cache covers the first events. It returns how many.
func (j *joiner) load(ctx context.Context, events []*click.Event) (count int, err error) {
	if j.cacheBytes > maxCacheBytes {
		clear(j.cache)
		j.cacheBytes = 0
	}
	var missing []targetKey
	for ; count < len(events) && len(missing) < maxLookupTargets; count++ {
		key := keyOf(events[count])
		if _, ok := j.cache[key]; !ok {
			j.cache[key] = nil
			missing = append(missing, key)
		}
	}
	if len(missing) == 0 {
		return count, nil
	}

	err = j.lookUp(ctx, missing)
	for _, key := range missing {
		j.cacheBytes += cacheEntryBytes
		if l := j.cache[key]; l != nil {
			j.cacheBytes += len(l.code) + len(l.domain) + len(l.externalID) + len(l.target)
		}
	}
	return count, err
}

// lookUp fills in the cache's entries for some keys. Most clicks got the URL that their link still has, and need only
// the first query.
func (j *joiner) lookUp(ctx context.Context, keys []targetKey) error {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	links, err := j.readLinks(ctx, keys)
	if err != nil {
		return err
	}

	var (
		unknown     []targetKey
		withOptions []int64
	)
	for _, key := range keys {
		l := links[key.LinkID]
		if l == nil || !j.owners.Includes(l.Owner) {
			continue
		}
		entry := &clickedLink{code: l.Code, domain: cmp.Or(l.DomainName, j.defaultDomain), externalID: l.ExternalID}
		j.cache[key] = entry
		if click.TargetIDOf(l.URL) == key.ID {
			entry.target = l.URL
			continue
		}
		unknown = append(unknown, key)
		if l.HasOptions {
			withOptions = append(withOptions, l.ID)
		}
	}
	return j.lookUpOtherTargets(ctx, unknown, withOptions)
}

func (j *joiner) readLinks(ctx context.Context, keys []targetKey) (map[int64]*sqldb.BriefLink, error) {
	ids := make([]int64, len(keys))
	for i, key := range keys {
		ids[i] = key.LinkID
	}
	links, err := j.db.Links.ListBrief(ctx, ids)
	byID := make(map[int64]*sqldb.BriefLink, len(links))
	for i := range links {
		byID[links[i].ID] = &links[i]
	}
	return byID, err
}

// lookUpOtherTargets finds targets in the rules and splits of the given links, and else among those that edits have
// replaced. In this order it also finds one that an edit replaces between the two queries.
func (j *joiner) lookUpOtherTargets(ctx context.Context, keys []targetKey, linkIDs []int64) error {
	err := j.db.Links.EachTarget(ctx, linkIDs, func(linkID int64, url string) {
		if entry := j.cache[targetKey{LinkID: linkID, ID: click.TargetIDOf(url)}]; entry != nil && entry.target == "" {
			entry.target = url
		}
	})
	if err != nil {
		return err
	}
	keys = slices.DeleteFunc(keys, func(key targetKey) bool { return j.cache[key].target != "" })
	former, err := j.db.Targets.Former(ctx, keys)
	for key, url := range former {
		j.cache[key].target = url
	}
	return err
}
