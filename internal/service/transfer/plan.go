package transfer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/lib/sheet"
)

// plan reads the files without writing, and settles how each row will be read.
// It finds every reason to refuse the import as a whole.
func (r *run) plan(ctx context.Context) error {
	choices, err := parseChoices(r.options.Columns)
	if err != nil {
		return err
	}
	err = r.eachRow(ctx, Checking, func(t *table, row sheet.Row) error {
		t.observe(row)
		return nil
	})
	if err != nil {
		return err
	}

	refusal := r.assignFields(choices)
	r.describeTables()
	if err := checkChoices(choices, r.tables); err != nil {
		return err
	}
	if refusal != nil {
		return refusal
	}
	if err := r.settleDateOrders(); err != nil {
		return err
	}
	if err := r.inspectRows(ctx); err != nil {
		return err
	}
	r.warnOfTables()
	r.checkPages()
	return nil
}

// assignFields does so for every table, and returns the first refusal.
func (r *run) assignFields(choices []*choice) (first error) {
	hasURLs := func(t *table) bool {
		return slices.ContainsFunc(t.columns, func(c *column) bool { return c.count(sheet.HasHost) > 0 })
	}
	for _, t := range r.tables {
		err := t.assignFields(choices)
		switch {
		case err == nil || t.rows == 0:
		case t.sheet != "" && !hasURLs(t) && slices.ContainsFunc(r.tables, hasURLs):
			t.skipped = true
		case first == nil:
			first = t.explain(err)
		}
	}
	return first
}

// inspectRows makes the passes that only some imports need: it checks that the prefix
// to strip occurs, and finds the links that lead to other rows.
func (r *run) inspectRows(ctx context.Context) error {
	isShort, mayHaveChains := r.shortHosts()
	if !mayHaveChains && r.prefix == "" {
		return nil
	}
	r.chains = chains{wanted: newBloomFilter(wantedBytes), links: map[address]chainLink{}}
	hasPrefix, hasChains := false, false
	err := r.eachRow(ctx, Checking, func(t *table, row sheet.Row) error {
		e := r.read(t, row)
		hasPrefix = hasPrefix || e.hasPrefix
		hasChains = r.wantTarget(e, isShort) || hasChains
		return nil
	})
	switch {
	case err != nil:
		return err
	case r.prefix != "" && !hasPrefix:
		return errs.Invalid("stripPrefix", "no code begins with /%.80s; check it, or leave it out", r.prefix)
	case !hasChains:
		return nil
	}
	return r.eachRow(ctx, Checking, func(t *table, row sheet.Row) error {
		r.keepIfWanted(r.read(t, row))
		return nil
	})
}

// warnOfTables gives the warnings that are about no single row.
func (r *run) warnOfTables() {
	for _, t := range r.tables {
		unknown := where(t.with(fieldUnknown), func(c *column) bool { return c.filled > 0 && !c.chosen })
		var labels []string
		for _, c := range unknown {
			labels = append(labels, c.label())
			isHistory := wordsOf(c.name).hasPart("last creat updat modif edit click start complet")
			if !t.skipped && c.name != "" && !isHistory && c.mostly(datePattern.MatchString) {
				r.warn(t.at(c.samples[0].line), fmt.Errorf("the dates in %v are not read; if the links end then, use %s",
					c, columnOption(fieldExpires, c)))
			}
		}
		switch {
		case t.skipped:
			r.warn(t.at(1), errors.New("skipped, because the sheet has no links"))
		case t.source.name == sourceGolink:
			r.warn(t.at(1), errors.New("golink forwards what follows a link's code, and these links do not"))
		case len(unknown) > 0 && len(t.with(fieldCode, fieldShortURL, fieldCustomURLs)) == 0:
			r.warn(t.at(1), fmt.Errorf("each link gets a new code; if one of the columns %.200q holds the old codes, "+
				"use --column code=NAME", strings.Join(labels, ", ")))
		case len(unknown) > 0 && !t.hasHeader():
			r.warn(t.at(1), fmt.Errorf("the columns %.200s have no names, and are not read; "+
				"use --column FIELD=NUMBER for one that matters", strings.Join(labels, ", ")))
		}
	}
}
