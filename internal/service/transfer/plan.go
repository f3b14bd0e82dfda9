package transfer

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/lib/sheet"
)

// plan settles everything that depends on more than one row, and adds the warnings that concern a whole table or
// file. It writes nothing, and is the last step that can reject the import as a whole.
func (r *importRun) plan(ctx context.Context) error {
	if err := r.resolveDateOrders(); err != nil {
		return err
	}
	if err := r.checkPrefixAndFindChains(ctx); err != nil {
		return err
	}
	if err := r.pairWildcards(ctx); err != nil {
		return err
	}
	for _, t := range r.tables {
		r.warnAboutTable(t)
	}
	r.warnAboutMissingPages()
	return nil
}

// checkPrefixAndFindChains makes the extra passes that only some imports need. The first checks that some code has
// the prefix to strip, and notes the targets that may be links of this import. If there are any, a second pass
// collects those links.
func (r *importRun) checkPrefixAndFindChains(ctx context.Context) error {
	shortHosts := r.collectShortHosts()
	if r.codePrefix == "" && !r.mayHaveChains(shortHosts) {
		return nil
	}

	r.chains = newRedirectChains()
	foundPrefix := false
	foundChain := false
	err := r.eachRow(ctx, Checking, func(t *tableLayout, row sheet.Row) error {
		parsed := r.readRow(t, row)
		if parsed.hadPrefix {
			foundPrefix = true
		}
		if r.noteChainTarget(parsed, shortHosts) {
			foundChain = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	if r.codePrefix != "" && !foundPrefix {
		return errs.Invalid("stripPrefix", "no code begins with /%.80s; check it, or leave it out", r.codePrefix)
	}
	if !foundChain {
		return nil
	}
	return r.eachRow(ctx, Checking, func(t *tableLayout, row sheet.Row) error {
		r.collectChainHops(r.readRow(t, row))
		return nil
	})
}

// warnAboutTable warns about what the import leaves out of a table as a whole.
func (r *importRun) warnAboutTable(t *tableLayout) {
	start := t.location.atLine(1)
	if t.skipped {
		r.warn(start, errors.New("skipped, because the sheet has no links"))
		return
	}

	unread := filterColumns(t.columnsFor(fieldUnknown), func(c *column) bool { return c.hasCells() && !c.overridden })
	var labels []string
	for _, c := range unread {
		labels = append(labels, c.label())
		if c.mayHoldExpiryDates() {
			r.warn(t.location.atLine(c.samples[0].line), fmt.Errorf(
				"the dates in %v are not read; if the links end then, use %s", c, columnFlag(fieldExpires, c)))
		}
	}

	switch {
	case len(unread) > 0 && !t.hasAddresses():
		r.warn(start, fmt.Errorf("each link gets a new code; if one of the columns %.200q holds the old codes, "+
			"use --column code=NAME", strings.Join(labels, ", ")))
	case len(unread) > 0 && !t.hasHeader():
		r.warn(start, fmt.Errorf("the columns %.200s have no names, and are not read; "+
			"use --column FIELD=NUMBER for one that matters", strings.Join(labels, ", ")))
	}
}

// mayHoldExpiryDates reports whether the column holds dates, under a name that does not suggest some other event.
func (c *column) mayHoldExpiryDates() bool {
	const otherEvents = "last creat updat modif edit click start complet"
	return c.name != "" && !splitWords(c.name).hasSubstring(otherEvents) && c.mostly(looksLikeDate)
}
