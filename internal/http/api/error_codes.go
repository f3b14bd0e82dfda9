package api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/core/errs"
	"atajo/internal/service/authz"
)

// errorCode documents one errs.Code.
type errorCode struct {
	code    errs.Code
	status  int
	meaning string
}

// errorCodes returns every code, by status. A test keeps it in step with package errs and with docs/api.md.
func errorCodes() []errorCode {
	return []errorCode{
		{errs.CodeBadRequest, 400, "The request cannot be read: its JSON, its query, a header or its HTTP."},
		{errs.CodeUnauthenticated, 401, "The request has no API key."},
		{errs.CodeKeyInvalid, 401, "The key is unknown or revoked."},
		{errs.CodeKeyExpired, 401, "The key has expired."},
		{errs.CodeForbidden, 403, "The caller may not do this, for a reason that has no code of its own."},
		{errs.CodeScopeRequired, 403, "This needs a key with another scope."},
		{errs.CodeRoleRequired, 403, "This needs a higher role in a team."},
		{errs.CodeUserSuspended, 403, "The key's user is suspended."},
		{errs.CodeUserDeactivated, 403, "The key's user is deactivated."},
		{errs.CodeLinkLocked, 403, "An admin has locked the link."},
		{errs.CodeMakerRefused, 403, "An admin has stopped anonymous links from the caller's address."},
		{errs.CodeNotFound, 404, "It does not exist, or the caller may not see it."},
		{errs.CodeUnknownRoute, 404, "No route has this path."},
		{errs.CodeMethodNotAllowed, 405, "The path takes other methods, which Allow lists."},
		{errs.CodeRequestTimeout, 408, "The request took too long to arrive."},
		{errs.CodeConflict, 409, "The change conflicts with what is stored."},
		{errs.CodeAliasTaken, 409, "Another link has the alias, or had it."},
		{errs.CodeExternalIDTaken, 409, "Another link of the owner has the externalId."},
		{errs.CodeNameTaken, 409, "There is already a user, team or domain of this name."},
		{errs.CodeHasLinks, 409, "The user, team or domain still has links."},
		{errs.CodeLastAdmin, 409, "The change would leave no admin."},
		{errs.CodeCursorExpired, 410, "The clicks after the cursor are no longer kept."},
		{errs.CodeVersionMismatch, 412, "The link's version is not in If-Match. Nothing was changed."},
		{errs.CodeBodyTooLarge, 413, "The body is too large."},
		{errs.CodeURITooLong, 414, "The path and query are too long."},
		{errs.CodeInvalid, 422, "A value is not acceptable. errors names the field."},
		{errs.CodeAliasReserved, 422, "The alias is one of the service's own paths."},
		{errs.CodeHostBlocked, 422, "A target is blocked: its host, or the URL itself."},
		{errs.CodeCursorInvalid, 422, "The cursor is not from this list."},
		{errs.CodeIdempotencyKeyReused, 422, "The Idempotency-Key was used for another request."},
		{errs.CodeRateLimited, 429, "A limit is reached. Try again after Retry-After."},
		{errs.CodeBatchExceedsLimit, 429, "The batch is larger than the whole limit. Send smaller ones."},
		{errs.CodeHeadersTooLarge, 431, "The headers are too large, or too many."},
		{errs.CodeInternal, 500, "The server has failed. Its log has the cause."},
		{errs.CodeUnavailable, 503, "The server is busy, or its database is away. Try again after Retry-After."},
		{errs.CodeQueryTooBroad, 503, "The query could not finish in time. Narrow it."},
	}
}

// errorCodesOf returns the codes that a route can answer with: those that it declares, those of every route, and those
// that follow from its method, parameters and body.
func errorCodesOf(rt route, operation *huma.Operation) []errs.Code {
	codes := append(slices.Clone(rt.errors),
		errs.CodeBadRequest, errs.CodeUnauthenticated, errs.CodeKeyInvalid, errs.CodeKeyExpired,
		errs.CodeUserSuspended, errs.CodeUserDeactivated, errs.CodeInvalid, errs.CodeRateLimited,
		errs.CodeInternal, errs.CodeUnavailable)
	addIf := func(applies bool, more ...errs.Code) {
		if applies {
			codes = append(codes, more...)
		}
	}
	takes := func(names ...string) bool {
		isNamed := func(p *huma.Param) bool { return slices.Contains(names, p.Name) }
		return slices.ContainsFunc(operation.Parameters, isNamed)
	}
	writes := operation.Method != http.MethodGet

	addIf(rt.needs != "", errs.CodeScopeRequired)
	addIf(writes || takes("owner", "user", "team"), errs.CodeForbidden, errs.CodeRoleRequired)
	addIf(strings.Contains(operation.Path, "{") || takes("owner", "team"), errs.CodeNotFound)
	addIf(writes, errs.CodeConflict)
	addIf(rt.createsLinks, errs.CodeMakerRefused)
	addIf(rt.needs == authz.EditLinks || rt.needs == authz.GiveLinks, errs.CodeLinkLocked)
	addIf(operation.RequestBody != nil, errs.CodeRequestTimeout, errs.CodeBodyTooLarge)
	addIf(takes("cursor"), errs.CodeCursorInvalid)
	addIf(takes("If-Match"), errs.CodeVersionMismatch)
	addIf(takes("Idempotency-Key"), errs.CodeIdempotencyKeyReused)
	return codes
}
