package manage

import (
	"fmt"
	"slices"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// checkEffect refuses fields that no visit could ever notice. before is empty for
// a new link. An import is not checked, since it must keep what a link has.
func (m *Manager) checkEffect(f Fields, before, after *link.Link) error {
	// A blocked url stops the whole link, so replacing that one does have an effect.
	changesURL := after.URL != before.URL && !m.policy().Blocks(before.URL)
	if changesURL && len(after.Opts().Split) > 0 && f.Split == nil {
		return errs.Invalid("url", "gets no visits, because the link's split takes them all; change the split too, or remove it")
	}
	if !m.config.NoCountries {
		return nil
	}
	for i, rule := range after.Opts().Rules {
		kept := slices.ContainsFunc(before.Opts().Rules, func(old link.Rule) bool {
			return slices.Equal(old.If.Country, rule.If.Country)
		})
		if len(rule.If.Country) > 0 && !kept {
			return errs.Invalid(fmt.Sprintf("rules[%d].if.country", i),
				"could never hold, because this server knows no visitor's country; start it with --geoip or --country-header")
		}
	}
	return nil
}
