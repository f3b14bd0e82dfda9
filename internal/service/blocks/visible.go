package blocks

import (
	"slices"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
)

// VisibleTo returns what a principal may know of the blocks that stop a link. Its owner needs the hosts and URLs to
// mend it. The names of the lists are for admins only, since they would tell an abuser which feeds to stay out of.
func VisibleTo(p auth.Principal, matches []link.BlockMatch) []link.BlockMatch {
	if authz.Can(p, authz.ManageBlocks) {
		return matches
	}
	var visible []link.BlockMatch
	for _, match := range matches {
		match.List = ""
		if !slices.Contains(visible, match) {
			visible = append(visible, match)
		}
	}
	return visible
}
