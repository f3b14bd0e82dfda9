package errs

import "errors"

// Code names the cause of an error for a program. Codes are public, and never change.
//
// Each Kind has a general code. An error gets one of its own, by WithCode, where a program would act on that cause.
// A new code also needs a row in errorCodes of package api, and one in docs/api.md.
type Code string

// These are the general codes, for an error that has none of its own. Package httpx picks one by the HTTP status.
const (
	CodeBadRequest       Code = "bad_request"
	CodeUnauthenticated  Code = "unauthenticated"
	CodeForbidden        Code = "forbidden"
	CodeNotFound         Code = "not_found"
	CodeMethodNotAllowed Code = "method_not_allowed"
	CodeRequestTimeout   Code = "request_timeout"
	CodeConflict         Code = "conflict"
	CodeVersionMismatch  Code = "version_mismatch"
	CodeBodyTooLarge     Code = "body_too_large"
	CodeURITooLong       Code = "uri_too_long"
	CodeInvalid          Code = "invalid"
	CodeRateLimited      Code = "rate_limited"
	CodeHeadersTooLarge  Code = "headers_too_large"
	CodeInternal         Code = "internal"
	CodeUnavailable      Code = "unavailable"
)

// These are the codes of particular causes.
const (
	CodeKeyInvalid Code = "key_invalid"
	CodeKeyExpired Code = "key_expired"

	CodeScopeRequired   Code = "scope_required"
	CodeRoleRequired    Code = "role_required"
	CodeUserSuspended   Code = "user_suspended"
	CodeUserDeactivated Code = "user_deactivated"
	CodeLinkLocked      Code = "link_locked"
	CodeMakerRefused    Code = "maker_refused"

	CodeUnknownRoute Code = "unknown_route"

	CodeAliasTaken      Code = "alias_taken"
	CodeExternalIDTaken Code = "external_id_taken"
	CodeNameTaken       Code = "name_taken"
	CodeHasLinks        Code = "has_links"
	CodeLastAdmin       Code = "last_admin"

	CodeCursorExpired Code = "cursor_expired"

	CodeAliasReserved        Code = "alias_reserved"
	CodeHostBlocked          Code = "host_blocked"
	CodeCursorInvalid        Code = "cursor_invalid"
	CodeIdempotencyKeyReused Code = "idempotency_key_reused"

	CodeBatchExceedsLimit Code = "batch_exceeds_limit"

	CodeQueryTooBroad Code = "query_too_broad"
)

// WithCode returns a copy of the Error that err is or wraps, with the given code. It returns any other err unchanged.
func WithCode(code Code, err error) error {
	e, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	coded := *e
	coded.Code = code
	return &coded
}
