package resolve

import (
	"context"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// maxSubtreeKeys is the most keys that a node remembers below one link. If there are more, each new path that a visit
// adds to the link costs a query.
const maxSubtreeKeys = 2000

// subtree is the cached form of a sqldb.Subtree. It is immutable.
type subtree struct {
	root    link.Key
	version link.Version
	seed    maphash.Seed
	// hashes are those of the keys' codes, sorted. A collision costs only one needless database read.
	hashes     []uint64
	isComplete bool
}

func newSubtree(root link.Key, read sqldb.Subtree) *subtree {
	t := &subtree{
		root:       root,
		version:    read.Version,
		seed:       maphash.MakeSeed(),
		hashes:     make([]uint64, len(read.Codes)),
		isComplete: len(read.Codes) <= maxSubtreeKeys,
	}
	for i, code := range read.Codes {
		t.hashes[i] = maphash.String(t.seed, code)
	}
	slices.Sort(t.hashes)
	return t
}

// size estimates how many bytes of memory the subtree takes.
func (t *subtree) size() int {
	const hashBytes = 8
	return int(unsafe.Sizeof(*t)) + len(t.root.Code) + len(t.version.Epoch) + hashBytes*len(t.hashes)
}

// lists reports whether a link had the key when the subtree was read.
func (t *subtree) lists(key link.Key) bool {
	_, found := slices.BinarySearch(t.hashes, maphash.String(t.seed, key.Code))
	return found
}

// provesAbsent reports whether no link has the key, as far as the node has followed the change feed.
func (t *subtree) provesAbsent(c *caches, key link.Key) bool {
	rest, ok := strings.CutPrefix(key.Code, t.root.Code)
	covers := t.isComplete && ok && (rest == "" || rest[0] == '/')
	return covers && !t.lists(key) && c.isStillValid(key, link.VersionedRoute{Version: t.version})
}

// isOutdated reports whether the subtree should be read again, because links may have been added that the change feed
// does not name. One that is too large stays so, since deleted links keep their keys.
func (t *subtree) isOutdated(c *caches) bool {
	var marker link.Key
	return t.isComplete && !c.isStillValid(marker, link.VersionedRoute{Version: t.version})
}

// readSubtree reads a subtree from the primary, and caches it. Concurrent calls for one root share the read.
func (r *Resolver) readSubtree(c *caches, root link.Key) (*subtree, error) {
	root.Code = strings.Clone(root.Code) // It is part of a visit's path, which the cache must not keep in memory.
	result, err, _ := c.subtreeReads.Do(strconv.FormatInt(root.Domain, 10)+"/"+root.Code, func() (any, error) {
		read, err := r.primary.lookUpSubtree(root)
		if err != nil {
			return nil, err
		}
		r.metrics.primaryLookups.Inc()
		tree := newSubtree(root, read)
		c.confirmLater(tree.version)
		c.subtrees.Set(root, tree)
		return tree, nil
	})
	tree, _ := result.(*subtree)
	return tree, err
}

// lookUpSubtree reads one key more than maxSubtreeKeys.
func (s *source) lookUpSubtree(root link.Key) (sqldb.Subtree, error) {
	if err := s.acquire(); err != nil {
		return sqldb.Subtree{}, err
	}
	defer s.release()
	ctx, cancel := context.WithTimeout(context.Background(), s.timeout)
	defer cancel()
	read, err := s.querySubtree(ctx, root, maxSubtreeKeys+1)
	s.breaker.record(err)
	return read, err
}
