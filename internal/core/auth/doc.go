// Package auth holds the values that describe who makes a request: users and their roles, API keys and their
// scopes, and the Principal that results. It also hashes secrets and passwords.
//
// It decides no permissions. Package service/authz does that.
package auth
