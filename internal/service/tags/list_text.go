package tags

import (
	"context"
	"slices"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/validate"
	"atajo/internal/service/authz"
	"atajo/internal/service/links"
)

// ParseList returns the tags in a comma-separated list that a person has typed into a field. A comma is part of a tag
// if it is written as "\,", or if the items around it spell a tag of the named owner. An empty name means
// authz.DefaultOwners.
//
// If those items are all tags too, the list is ambiguous, which is an Invalid error.
func (s *Service) ParseList(ctx context.Context, p auth.Principal, ownerName, field, text string) ([]string, error) {
	if err := authz.Authorize(p, authz.ReadLinks); err != nil {
		return nil, err
	}
	owners, err := s.owners.SelectOrNone(ctx, p, ownerName)
	if err != nil {
		return nil, err
	}
	var names []string
	for items := splitList(text); len(items) > 0; {
		count, err := s.countItemsOfTag(ctx, owners, items)
		if err != nil {
			return nil, err
		}
		if err := s.rejectAmbiguous(ctx, owners, field, items[:count]); err != nil {
			return nil, err
		}
		if name := joinItems(items[:count]); name != "" {
			names = append(names, name)
		}
		if len(names) > links.MaxTags {
			return nil, errs.Invalid(field, "has too many tags; give at most %d", links.MaxTags)
		}
		items = items[count:]
	}
	return names, nil
}

// splitList cuts text at each comma that is not escaped. The items keep their spaces.
func splitList(text string) []string {
	var (
		items []string
		item  strings.Builder
	)
	for piece := range strings.SplitAfterSeq(text, ",") {
		if before, isEscaped := strings.CutSuffix(piece, `\,`); isEscaped {
			item.WriteString(before + ",")
			continue
		}
		item.WriteString(strings.TrimSuffix(piece, ","))
		items = append(items, item.String())
		item.Reset()
	}
	return items
}

func joinItems(items []string) string { return strings.TrimSpace(strings.Join(items, ",")) }

// countItemsOfTag returns how many of the first items spell the longest of the owners' tags, and 1 if they spell none.
func (s *Service) countItemsOfTag(ctx context.Context, owners auth.Owners, items []string) (int, error) {
	longest := 1
	for count := 2; count <= len(items) && strings.TrimSpace(items[0]) != ""; count++ {
		name := joinItems(items[:count])
		if validate.Line("", name, links.MaxTagLength) != nil {
			break
		}
		exists, err := s.exists(ctx, owners, name)
		if err != nil {
			return 0, err
		}
		if exists {
			longest = count
		}
		next, err := s.db.Tags.Names(ctx, owners, name, 1)
		if err != nil {
			return 0, err
		}
		if len(next) == 0 || !strings.HasPrefix(next[0], name) {
			break
		}
	}
	return longest, nil
}

// rejectAmbiguous returns an error if each of several items that together spell a tag is a tag by itself.
func (s *Service) rejectAmbiguous(ctx context.Context, owners auth.Owners, field string, items []string) error {
	if len(items) == 1 {
		return nil
	}
	var singles []string
	for _, item := range slices.Backward(items) {
		single := strings.TrimSpace(item)
		exists, err := s.exists(ctx, owners, single)
		if err != nil || !exists {
			return err
		}
		singles = append(singles, single)
	}
	name := joinItems(items)
	return errs.Invalid(field, `%q is one tag, and also a list of tags; write %s for the one, or %s for the list`,
		name, strings.ReplaceAll(name, ",", `\,`), strings.Join(singles, ","))
}
