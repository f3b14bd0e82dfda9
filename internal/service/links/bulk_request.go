package links

import (
	"context"
	"slices"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
)

// BulkRequest asks for one change to many links: either a delete, or an edit by any of the other actions.
type BulkRequest struct {
	Selection

	Set        Fields
	AddTags    []string
	RemoveTags []string
	RenameTag  *TagRename
	Delete     bool

	DryRun bool // counts, and changes nothing
	// Confirmed, unless it is 0, is the number of links that a person has been shown and has agreed to. If more match
	// by now, the request is a conflict, and changes nothing.
	Confirmed int
}

// TagRename replaces a tag with another in the same place. A link that has both keeps the new one.
type TagRename struct{ From, To string }

func (r BulkRequest) editsSingleTags() bool {
	return len(r.AddTags) > 0 || len(r.RemoveTags) > 0 || r.RenameTag != nil
}

// clean rejects actions that are missing or contradict each other, and trims the tags.
func (r *BulkRequest) clean() (err error) {
	edits := r.Set != Fields{} || r.editsSingleTags()
	switch {
	case !edits && !r.Delete:
		return errs.Invalid("", "there is nothing to do; set a field, add or remove tags, or delete")
	case edits && r.Delete:
		return errs.Invalid("delete", "cannot be combined with an edit; ask for one of the two")
	case r.Set.Tags != nil && r.editsSingleTags():
		return errs.Invalid("set.tags", "replaces all tags, so it cannot be combined with adding or removing some")
	case r.Set.ExternalID != nil && *r.Set.ExternalID != "":
		return errs.Invalid("set.externalId", "is unique, so it cannot be set on many links; edit them one by one")
	case r.Delete && r.Filter != nil && r.Filter.IsEmpty() && !r.Filter.All:
		return errs.Invalid("filter",
			`has no condition, so every link would be deleted; add a condition, or "all": true if you mean that`)
	}

	r.AddTags, err = cleanTags(r.AddTags)
	if err != nil {
		return errs.WithField("addTags", err)
	}
	r.RemoveTags, err = cleanTags(r.RemoveTags)
	if err != nil {
		return errs.WithField("removeTags", err)
	}
	for _, tag := range r.AddTags {
		if slices.Contains(r.RemoveTags, tag) {
			return errs.Invalid("removeTags", "has %q, which is also to be added; choose one of the two", tag)
		}
	}
	return nil
}

// editTags returns a link's tags after the request's actions on single tags.
func (r BulkRequest) editTags(tags []string) []string {
	var edited []string
	for _, tag := range slices.Concat(tags, r.AddTags) {
		if r.RenameTag != nil && tag == r.RenameTag.From {
			tag = r.RenameTag.To
		}
		if !slices.Contains(r.RemoveTags, tag) && !slices.Contains(edited, tag) {
			edited = append(edited, tag)
		}
	}
	return edited
}

// prepareBulk returns what a request does to each link. It rejects what would fail on every link, so that a mistake is
// one error and not one for each.
func (s *Service) prepareBulk(
	ctx context.Context, p auth.Principal, request BulkRequest,
) (func(*link.Link) error, error) {
	if err := s.authorizeBulk(ctx, p, request); err != nil {
		return nil, err
	}
	if request.Delete {
		return func(l *link.Link) error { return authz.AuthorizeLinkChange(p, l) }, nil
	}
	if err := s.config.Validator.checkAlone(s.config.Caches.Policy(), request.Set); err != nil {
		return nil, errs.WithFieldPrefix("set.", err)
	}
	edit, err := s.prepareEdit(ctx, p, request.Set)
	if err != nil {
		return nil, errs.WithFieldPrefix("set.", err)
	}
	return func(l *link.Link) error {
		err := edit(l, Unconditional)
		if err != nil || !request.editsSingleTags() {
			return err
		}
		l.Tags, err = cleanTags(request.editTags(l.Tags))
		return err
	}, nil
}

// authorizeBulk checks the permissions that do not depend on the link. Those that do are checked on each.
func (s *Service) authorizeBulk(ctx context.Context, p auth.Principal, request BulkRequest) error {
	if err := authorizeFields(p, request.Set); err != nil {
		return err
	}
	if request.Filter != nil && request.Filter.Owner != "" {
		owner, err := s.config.Owners.Get(ctx, p, request.Filter.Owner)
		if err != nil {
			return err
		}
		action := authz.EditLinks
		if request.Set.Owner != nil && link.Fold(*request.Set.Owner) != link.Fold(owner.Name) {
			action = authz.GiveLinks
		}
		if err := authz.AuthorizeFor(p, action, owner); err != nil {
			return err
		}
	}
	if request.Set.Owner == nil {
		return nil
	}
	_, err := s.config.Owners.Recipient(ctx, p, *request.Set.Owner)
	return errs.WithFieldPrefix("set.", err)
}

// checkAlone rejects fields that no link could take.
func (v *Validator) checkAlone(policy *link.Policy, fields Fields) error {
	var blank link.Link
	if err := v.Apply(policy, fields, nil, &blank); err != nil {
		return err
	}
	return rejectPastDeletion(&link.Link{}, &blank)
}
