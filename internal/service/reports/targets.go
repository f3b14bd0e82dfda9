package reports

import (
	"slices"
	"strings"

	"atajo/internal/core/abuse"
	"atajo/internal/core/errs"
)

// ReportedHosts returns the hosts of the reported targets, each once. If there are several, an admin must choose what
// to block, since an owner can add any site to a link as a target that no visitor reaches.
func (c Case) ReportedHosts() []string {
	var hosts []string
	for _, target := range c.ReportedTargets {
		if host := hostOf(target); host != "" && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// TargetsOn returns the reported targets on one of ReportedHosts.
func (c Case) TargetsOn(host string) []string {
	return slices.DeleteFunc(slices.Clone(c.ReportedTargets), func(t string) bool { return hostOf(t) != host })
}

// hostOf returns the host of a target, or "" if it is no web address.
func hostOf(target string) string {
	block, err := blockOf(urlToBlock(target, abuse.ActionBlockHost), abuse.ActionBlockHost)
	if err != nil {
		return ""
	}
	return block.Host()
}

// chooseTargets returns the reported targets that an admin has chosen, each by its URL or its host.
func (c Case) chooseTargets(choices []string) ([]string, error) {
	hosts := c.ReportedHosts()
	if len(choices) == 0 {
		if len(hosts) > 1 {
			return nil, errs.Conflict("targets", "must say what to block, because the link led to several hosts, "+
				"and its owner may have added an innocent one; choose from %s", strings.Join(hosts, ", "))
		}
		return c.ReportedTargets, nil
	}
	var chosen []string
	for _, choice := range choices {
		switch host := strings.ToLower(choice); {
		case slices.Contains(c.ReportedTargets, choice):
			chosen = append(chosen, choice)
		case slices.Contains(hosts, host):
			chosen = append(chosen, c.TargetsOn(host)...)
		default:
			return nil, errs.Invalid("targets", "%.80q is neither a reported target nor the host of one; "+
				"the hosts are: %s", choice, strings.Join(hosts, ", "))
		}
	}
	return chosen, nil
}
