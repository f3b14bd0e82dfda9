package sqldb

import (
	"slices"
	"testing"

	"atajo/internal/core/link"
)

func TestCodeConflictRule(t *testing.T) {
	const (
		generated, alias, imported = link.Generated, link.Alias, link.Imported
		nobody, ana, ben           = 0, 1, 2
	)
	live := func(kind link.Kind, code string, owner int64) *link.Link {
		return &link.Link{Route: link.Route{Kind: kind, Code: code, Owner: owner}}
	}
	deleted := func(kind link.Kind, code string, reservedFor int64) *link.Link {
		return &link.Link{Route: link.Route{Kind: kind, Code: code, Owner: reservedFor, Deleted: true}}
	}
	byCreate := func(l *link.Link) codeClaim { return codeClaim{link: l} }
	byAdmin := func(l *link.Link) codeClaim { return codeClaim{link: l, replaceAnyDeleted: true} }
	byImport := func(l *link.Link) codeClaim { return codeClaim{link: l, isImport: true} }

	tests := []struct {
		name     string
		existing []*link.Link
		claim    codeClaim

		wantConflict     string   // the code of the conflicting link, or "" if the claim is accepted
		wantReplaced     []string // keys
		wantBecomesAlias bool
	}{
		{
			name:  "an unused code is free",
			claim: byCreate(live(alias, "Sale", ana)),
		},
		{
			name:     "another domain has its own codes",
			existing: []*link.Link{{Route: link.Route{Kind: alias, Code: "sale", Domain: 1}}},
			claim:    byCreate(live(alias, "sale", ana)),
		},
		{
			name:         "an alias conflicts with an alias that differs in U+FE0F and in case",
			existing:     []*link.Link{live(alias, "Go❤\uFE0F", ana)},
			claim:        byCreate(live(alias, "GO❤", ana)),
			wantConflict: "Go❤\uFE0F",
		},
		{
			name:         "an alias replaces its owner's deleted alias that differs in U+FE0F",
			existing:     []*link.Link{deleted(alias, "❤", ana)},
			claim:        byCreate(live(alias, "❤\uFE0F", ana)),
			wantReplaced: []string{"❤"},
		},
		{
			name:     "an import keeps codes that differ in U+FE0F",
			existing: []*link.Link{live(alias, "❤", ana)},
			claim:    byImport(live(alias, "❤\uFE0F", ana)),
		},
		{
			name:         "an alias conflicts with an alias in another case",
			existing:     []*link.Link{live(alias, "Sale", ana)},
			claim:        byCreate(live(alias, "sALE", ana)),
			wantConflict: "Sale",
		},
		{
			name:         "an alias conflicts with a code that is spelled the same",
			existing:     []*link.Link{live(generated, "AbC", ana)},
			claim:        byCreate(live(alias, "AbC", ana)),
			wantConflict: "AbC",
		},
		{
			name:         "an alias conflicts with the code that it folds to",
			existing:     []*link.Link{live(imported, "abc", ana)},
			claim:        byImport(live(alias, "ABC", ana)),
			wantConflict: "abc",
		},
		{
			name:     "an alias may be added beside a code in mixed case",
			existing: []*link.Link{live(generated, "AbC", ana)},
			claim:    byCreate(live(alias, "abc", ana)),
		},
		{
			name:         "a code conflicts with the alias that it folds to",
			existing:     []*link.Link{live(alias, "Ñu", ana)},
			claim:        byImport(live(imported, "ÑU", ana)),
			wantConflict: "Ñu",
		},
		{
			name:         "codes that are spelled the same conflict",
			existing:     []*link.Link{live(imported, "AbC", ana)},
			claim:        byCreate(live(generated, "AbC", ana)),
			wantConflict: "AbC",
		},
		{
			name:     "codes that are not aliases may differ only in case",
			existing: []*link.Link{live(imported, "abc", ana)},
			claim:    byImport(live(imported, "ABC", ana)),
		},
		{
			name:         "of two conflicts the one with the same spelling is reported",
			existing:     []*link.Link{live(alias, "abc", ana), live(imported, "AbC", ana)},
			claim:        byImport(live(imported, "AbC", ana)),
			wantConflict: "AbC",
		},
		{
			name:         "an admin cannot replace a live link",
			existing:     []*link.Link{live(alias, "sale", ana)},
			claim:        byAdmin(live(alias, "sale", ana)),
			wantConflict: "sale",
		},
		{
			name:         "an alias replaces its owner's deleted link",
			existing:     []*link.Link{deleted(generated, "AbC", ana)},
			claim:        byCreate(live(alias, "AbC", ana)),
			wantReplaced: []string{"AbC"},
		},
		{
			name:         "an alias replaces deleted links at both keys",
			existing:     []*link.Link{deleted(imported, "AbC", ana), deleted(imported, "abc", ana)},
			claim:        byCreate(live(alias, "AbC", ana)),
			wantReplaced: []string{"AbC", "abc"},
		},
		{
			name:         "nothing is replaced if one of the two keys conflicts",
			existing:     []*link.Link{deleted(imported, "AbC", ana), live(imported, "abc", ana)},
			claim:        byCreate(live(alias, "AbC", ana)),
			wantConflict: "abc",
		},
		{
			name:         "a deleted code is not given to another user",
			existing:     []*link.Link{deleted(alias, "sale", ana)},
			claim:        byCreate(live(alias, "sale", ben)),
			wantConflict: "sale",
		},
		{
			name:         "a code that is reserved for nobody is not given to an anonymous link",
			existing:     []*link.Link{deleted(alias, "sale", nobody)},
			claim:        byCreate(live(alias, "sale", nobody)),
			wantConflict: "sale",
		},
		{
			name:         "an admin's alias replaces anybody's deleted link",
			existing:     []*link.Link{deleted(alias, "sale", ana)},
			claim:        byAdmin(live(alias, "SALE", ben)),
			wantReplaced: []string{"sale"},
		},
		{
			name:         "a newly generated code replaces nothing",
			existing:     []*link.Link{deleted(generated, "AbC", ana)},
			claim:        byAdmin(live(generated, "AbC", ana)),
			wantConflict: "AbC",
		},
		{
			name:         "an import restores its owner's deleted generated code",
			existing:     []*link.Link{deleted(generated, "AbC", ana)},
			claim:        byImport(live(generated, "AbC", ana)),
			wantReplaced: []string{"AbC"},
		},
		{
			name:         "an import does not restore another user's deleted code",
			existing:     []*link.Link{deleted(imported, "Old", ana)},
			claim:        byImport(live(imported, "Old", ben)),
			wantConflict: "Old",
		},
		{
			name:         "a generated code from an import does not replace an alias in another case",
			existing:     []*link.Link{deleted(alias, "abc", ana)},
			claim:        byImport(live(generated, "AbC", ana)),
			wantConflict: "abc",
		},
		{
			name:             "an imported code that replaces an alias in another case becomes an alias",
			existing:         []*link.Link{deleted(alias, "sale", ana)},
			claim:            byImport(live(imported, "Sale", ana)),
			wantReplaced:     []string{"sale"},
			wantBecomesAlias: true,
		},
		{
			name:         "an imported code that replaces an alias at its own key keeps its kind",
			existing:     []*link.Link{deleted(alias, "sale", ana)},
			claim:        byImport(live(imported, "sale", ana)),
			wantReplaced: []string{"sale"},
		},
		{
			name:         "a deleted link from an import replaces nothing",
			existing:     []*link.Link{deleted(alias, "sale", ana)},
			claim:        byImport(deleted(alias, "sale", ana)),
			wantConflict: "sale",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			codes := codeTable{}
			for _, l := range test.existing {
				codes[l.Key()] = l
			}

			conflict, replaced := codes.check(test.claim)
			var gotConflict string
			if conflict != nil {
				gotConflict = conflict.Code
			}
			var gotReplaced []string
			for _, key := range replaced {
				gotReplaced = append(gotReplaced, key.Code)
			}
			if gotConflict != test.wantConflict || !slices.Equal(gotReplaced, test.wantReplaced) {
				t.Fatalf("check = %q, %q; want %q, %q", gotConflict, gotReplaced, test.wantConflict, test.wantReplaced)
			}
			if conflict != nil {
				return
			}

			newLink := test.claim.link
			wantKind := newLink.Kind
			if test.wantBecomesAlias {
				wantKind = alias
			}
			codes.add(newLink, replaced)
			if newLink.Kind != wantKind {
				t.Errorf("after add, the link has kind %d; want %d", newLink.Kind, wantKind)
			}
			if again, _ := codes.check(test.claim); again != newLink {
				t.Errorf("after add, the same claim conflicts with %+v; want the new link", again)
			}
			if want := len(test.existing) - len(replaced) + 1; len(codes) != want {
				t.Errorf("after add, the table has %d links; want %d", len(codes), want)
			}
		})
	}
}
