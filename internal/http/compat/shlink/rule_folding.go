package shlink

import (
	"slices"

	"atajo/internal/core/link"
	"atajo/internal/service/links"
)

// A condition has one value in Shlink, and a list of alternatives in Atajo. So a rule of Atajo's is unfolded into one
// rule for each combination of its values, and adjacent rules that a client sends are folded together again.

// These bound the unfolded rules of one link, so that a client can send them back in one request.
const (
	maxUnfoldedRules    = 500
	maxUnfoldedURLBytes = 512 << 10
)

// unfoldRules returns a link's rules with one value in each condition. If that would take too many, it returns them
// with their lists of values.
func unfoldRules(stored []link.Rule) []rule {
	var (
		rules           []rule
		count, urlBytes int
	)
	for _, s := range stored {
		r := ruleOf(s)
		rules = append(rules, r)
		count += r.combinations()
		urlBytes += r.combinations() * len(r.url)
	}
	if count > maxUnfoldedRules || urlBytes > maxUnfoldedURLBytes {
		return rules
	}
	for t := range numTraits {
		rules = unfoldTrait(rules, t)
	}
	return rules
}

func (r rule) combinations() int {
	count := 1
	for _, values := range r.values {
		count *= max(1, len(values))
	}
	return count
}

// unfoldTrait replaces each rule by one for each of its values of a trait.
func unfoldTrait(rules []rule, t trait) []rule {
	var unfolded []rule
	for _, r := range rules {
		if len(r.values[t]) == 0 {
			unfolded = append(unfolded, r)
		}
		for _, value := range r.values[t] {
			single := r
			single.values[t] = []string{value}
			unfolded = append(unfolded, single)
		}
	}
	return unfolded
}

// foldRules returns rules of Atajo's that unfold to the given ones, in the same order.
func foldRules(rules []rule) []link.Rule {
	for t := numTraits - 1; t >= 0; t-- {
		rules = foldTrait(rules, t)
	}
	var stored []link.Rule
	for _, r := range rules {
		stored = append(stored, r.stored())
	}
	return stored
}

// foldTrait joins adjacent rules that differ only in their values of a trait.
func foldTrait(rules []rule, t trait) []rule {
	var folded []rule
	for _, r := range rules {
		last := len(folded) - 1
		if last < 0 || !folded[last].canJoin(r, t) {
			folded = append(folded, r)
			continue
		}
		folded[last].values[t] = slices.Concat(folded[last].values[t], r.values[t])
	}
	return folded
}

func (r rule) canJoin(next rule, t trait) bool {
	for other := range numTraits {
		if other != t && !slices.Equal(r.values[other], next.values[other]) {
			return false
		}
	}
	ours := r.values[t]
	theirs := next.values[t]
	if r.url != next.url || len(ours) == 0 || len(theirs) == 0 || len(ours)+len(theirs) > links.MaxRuleValues {
		return false
	}
	return !slices.ContainsFunc(theirs, func(value string) bool { return slices.Contains(ours, value) })
}
