package tags

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/validate"
	"atajo/internal/service/authz"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
)

// sharesTimeout bounds the change to a tag's shares, since the callers of Rename and Delete set no deadline.
const sharesTimeout = 30 * time.Second

// The errors of Rename and Delete that a caller may test for.
var (
	ErrNotFound = errs.NotFound("none of the owner's links has this tag")
	ErrExists   = errs.WithCode(errs.CodeNameTaken, errs.Conflict("name", "is already a tag; choose another"))
)

// Ref names a tag.
type Ref struct {
	Owner string // the name of the account whose links have the tag; empty for authz.DefaultOwners
	Name  string
}

// RenameRequest asks for a tag to get another name.
type RenameRequest struct {
	Tag     Ref
	NewName string
	// Merge allows a new name that is in use. Otherwise that is ErrExists.
	Merge  bool
	DryRun bool
}

// RenameResult is what Rename has done, or would do.
type RenameResult struct {
	links.BulkResult
	Merged bool // the new name was in use
}

// Rename replaces a tag on every link of its owner, as links.Service.Bulk does: it takes as long as it needs, and a
// link that cannot be edited keeps the tag and is counted in the result. If no link has the tag, that is ErrNotFound.
//
// A share of the tag follows it. Where tags are merged, the shares of both are revoked, since they would show more.
func (s *Service) Rename(ctx context.Context, p auth.Principal, request RenameRequest) (RenameResult, error) {
	plan, err := s.planRename(ctx, p, request)
	switch {
	case err != nil:
		return RenameResult{}, err
	case plan.merges && !request.Merge:
		return RenameResult{}, ErrExists
	}
	movesShares := !request.DryRun && plan.newName != plan.tag.Name
	if movesShares {
		if err := s.moveShares(ctx, p, plan.owners, plan.tag.Name, plan.newName); err != nil {
			return RenameResult{}, err
		}
	}
	result, err := s.links.Bulk(ctx, p, links.BulkRequest{
		Selection: plan.tag.selection(),
		RenameTag: &links.TagRename{From: plan.tag.Name, To: plan.newName},
		DryRun:    request.DryRun,
	})
	if movesShares && !plan.merges && result.Changed == 0 {
		restoreErr := s.restoreShares(ctx, p, plan)
		err = cmp.Or(err, restoreErr)
	}
	return RenameResult{BulkResult: result, Merged: plan.merges}, err
}

func (s *Service) moveShares(ctx context.Context, p auth.Principal, owners auth.Owners, from, to string) error {
	ctx, cancel := context.WithTimeout(ctx, sharesTimeout)
	defer cancel()
	return s.db.Shares.BeforeTagRename(ctx, audit.ActorOf(p), owners, from, to)
}

// restoreShares gives the shares their tag back after a rename that has changed no link.
func (s *Service) restoreShares(ctx context.Context, p auth.Principal, plan renamePlan) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sharesTimeout)
	defer cancel()
	return s.db.Shares.Retag(ctx, audit.ActorOf(p), plan.owners, plan.newName, plan.tag.Name)
}

// WouldMerge checks a request as Rename does, and reports whether its new name is in use.
func (s *Service) WouldMerge(ctx context.Context, p auth.Principal, request RenameRequest) (bool, error) {
	plan, err := s.planRename(ctx, p, request)
	return plan.merges, err
}

// renamePlan is a RenameRequest that has been checked.
type renamePlan struct {
	tag     Ref
	owners  auth.Owners
	newName string
	merges  bool
}

func (s *Service) planRename(
	ctx context.Context, p auth.Principal, request RenameRequest,
) (plan renamePlan, err error) {
	plan.tag, plan.owners, err = s.find(ctx, p, request.Tag)
	if err != nil {
		return renamePlan{}, err
	}
	plan.newName, err = cleanName("name", request.NewName)
	if err != nil || plan.newName == plan.tag.Name {
		return plan, err
	}
	plan.merges, err = s.exists(ctx, plan.owners, plan.newName)
	return plan, err
}

// DeleteRequest asks for a tag to be taken off its links.
type DeleteRequest struct {
	Tag    Ref
	DryRun bool
}

// Delete takes a tag off every link of its owner, in the way of Rename. The links stay. The tag's shares are revoked
// once none of their owner's links has it any more, so a delete that fails leaves them.
func (s *Service) Delete(ctx context.Context, p auth.Principal, request DeleteRequest) (links.BulkResult, error) {
	tag, owners, err := s.find(ctx, p, request.Tag)
	if err != nil {
		return links.BulkResult{}, err
	}
	result, err := s.links.Bulk(ctx, p, links.BulkRequest{
		Selection:  tag.selection(),
		RemoveTags: []string{tag.Name},
		DryRun:     request.DryRun,
	})
	if request.DryRun || result.Changed == 0 {
		return result, err
	}
	// Even a delete that was interrupted may have changed an owner's last link, and then cannot be repeated.
	revokeErr := s.revokeShares(ctx, p, owners, tag.Name)
	return result, cmp.Or(err, revokeErr)
}

func (s *Service) revokeShares(ctx context.Context, p auth.Principal, owners auth.Owners, tag string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sharesTimeout)
	defer cancel()
	if err := s.db.Shares.AfterTagDelete(ctx, audit.ActorOf(p), owners, tag); err != nil {
		return fmt.Errorf("%w: %w",
			errs.Unavailable("the tag is deleted, but its shares could not be revoked; revoke them yourself"), err)
	}
	return nil
}

// Preview counts the links that Rename or Delete would go through.
func (s *Service) Preview(ctx context.Context, p auth.Principal, tag Ref) (links.Preview, error) {
	tag, _, err := s.find(ctx, p, tag)
	if err != nil {
		return links.Preview{}, err
	}
	return s.links.Preview(ctx, p, tag.selection())
}

func (r Ref) selection() links.Selection {
	filter := links.SelectionFilter{Owner: r.Owner, Criteria: links.Criteria{Tags: []string{r.Name}}}
	return links.Selection{Filter: &filter}
}

// find checks that a tag exists and that the principal may edit it. It returns the tag with its name trimmed.
func (s *Service) find(ctx context.Context, p auth.Principal, tag Ref) (Ref, auth.Owners, error) {
	owners, err := s.owners.SelectFor(ctx, p, authz.EditLinks, tag.Owner)
	if err != nil {
		return Ref{}, auth.Owners{}, err
	}
	tag.Name, err = cleanName("tag", tag.Name)
	if err != nil {
		return Ref{}, auth.Owners{}, err
	}
	exists, err := s.exists(ctx, owners, tag.Name)
	if err == nil && !exists {
		err = ErrNotFound
	}
	return tag, owners, err
}

func (s *Service) exists(ctx context.Context, owners auth.Owners, name string) (bool, error) {
	filter := sqldb.LinkFilter{Owners: owners, WithTags: sqldb.OneTag(name)}
	found, err := s.db.Links.List(ctx, sqldb.LinkQuery{LinkFilter: filter, Limit: 1})
	return len(found) > 0, err
}

// cleanName trims the name of a tag, and checks it.
func cleanName(field, name string) (string, error) {
	name = strings.TrimSpace(name)
	if name == "" {
		return "", errs.Invalid(field, "is empty; give the name of a tag")
	}
	return name, validate.Line(field, name, links.MaxTagLength)
}
