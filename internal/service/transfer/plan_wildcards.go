package transfer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/lib/sheet"
)

// maxWildcardBytes bounds the memory for wildcard rules. One that does not fit is not merged, so of it and its exact
// rule, the later is reported as a conflict.
const (
	maxWildcardBytes     = 16 << 20
	wildcardPairOverhead = 200
)

// wildcardPair is a rule such as "/docs/*", with the exact rule "/docs" if the files have one. Both have the same code,
// so they can become only one link.
type wildcardPair struct {
	wildcardTarget string
	forwardsPath   bool
	hasExact       bool
	exactTarget    string
}

// mergedTarget returns a target with which a link that forwards paths does what both rules do. ok is false if there is
// none.
func (p *wildcardPair) mergedTarget() (target string, ok bool) {
	folder := strings.TrimSuffix(p.exactTarget, "/")
	switch {
	case !p.forwardsPath:
		return "", false
	case !link.HasPathPlaceholder(p.wildcardTarget):
		return p.exactTarget, strings.TrimSuffix(p.wildcardTarget, "/") == folder
	case link.WithoutPathPlaceholder(p.wildcardTarget) == p.exactTarget:
		return p.wildcardTarget, true
	default:
		return p.exactTarget, p.wildcardTarget == folder+"/"+link.PathPlaceholder && !strings.ContainsAny(folder, "?#")
	}
}

func (t *tableLayout) mayHaveWildcards() bool {
	hasWildcard := func(c *column) bool { return c.hasWildcard }
	return !t.isNative() && (slices.ContainsFunc(t.addressColumns(), hasWildcard) ||
		slices.ContainsFunc(t.columnsFor(fieldSubpaths), (*column).hasCells))
}

// pairWildcards makes two more passes over files that have wildcard rules. The first collects those, and the second
// finds their exact rules.
func (r *importRun) pairWildcards(ctx context.Context) error {
	if !slices.ContainsFunc(r.tables, (*tableLayout).mayHaveWildcards) {
		return nil
	}
	r.wildcards = map[address]*wildcardPair{}
	bytes := 0
	err := r.eachRow(ctx, Checking, func(t *tableLayout, row sheet.Row) error {
		parsed := r.readRow(t, row)
		key, ok := ruleAddress(&parsed)
		if !ok || !parsed.isWildcard || r.wildcards[key] != nil || bytes > maxWildcardBytes {
			return nil
		}
		// The exact rule's link would lack any restriction that this one has.
		record := parsed.records[0]
		forwardsPath := record.Options.ForwardPath && !isRestricted(record)
		r.wildcards[key] = &wildcardPair{wildcardTarget: record.URL, forwardsPath: forwardsPath}
		bytes += len(key.code) + 2*len(record.URL) + wildcardPairOverhead
		return nil
	})
	if err != nil || len(r.wildcards) == 0 {
		return err
	}
	return r.eachRow(ctx, Checking, func(t *tableLayout, row sheet.Row) error {
		parsed := r.readRow(t, row)
		if pair := r.pairOf(&parsed); pair != nil && !parsed.isWildcard && !pair.hasExact {
			pair.hasExact = true
			pair.exactTarget = parsed.records[0].URL
		}
		return nil
	})
}

// ruleAddress returns the address of the link that a foreign row becomes, if that is one link with a code.
func ruleAddress(row *parsedRow) (a address, ok bool) {
	if !row.hasForeignLinks() || len(row.records) > 1 || row.records[0].Code == "" {
		return address{}, false
	}
	return address{host: row.records[0].Domain, code: row.records[0].Code}, true
}

// pairOf returns the pair that has a row's address, or nil.
func (r *importRun) pairOf(row *parsedRow) *wildcardPair {
	key, ok := ruleAddress(row)
	if !ok {
		return nil
	}
	return r.wildcards[key]
}

// mergeWildcard makes the exact rule of a pair the link, in whichever order the two come. That link forwards paths if
// it can then do what the wildcard rule does.
func (r *importRun) mergeWildcard(row *parsedRow) {
	pair := r.pairOf(row)
	if pair == nil || !pair.hasExact {
		return
	}
	record := row.records[0]
	merged, ok := pair.mergedTarget()
	switch {
	case !row.isWildcard && ok && record.URL == pair.exactTarget:
		record.URL = merged
		record.Options.ForwardPath = true
	case !row.isWildcard || record.URL != pair.wildcardTarget: // A further rule for the code is a plain conflict.
	case ok:
		row.records = nil
		row.warning = fmt.Errorf("merged with the rule for /%.80s, whose link forwards the paths below it", record.Code)
	case record.URL == pair.exactTarget && !record.Options.ForwardPath:
		row.records = nil
		row.warning = fmt.Errorf("only /%.80s comes in, by its own rule, and not the paths below it", record.Code)
	default:
		row.records = nil
		row.err = errs.Invalid("", "/%.80s has a rule of its own, to %.200s, and one link cannot follow both; "+
			"remove that rule, or redirect these paths in a proxy", record.Code, pair.exactTarget)
	}
}
