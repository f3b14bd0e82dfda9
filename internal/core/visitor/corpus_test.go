package visitor

import (
	"encoding/json"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// These are the subsets of a public list for which the test reports a result.
const (
	subsetFirstHalf  = "first half"
	subsetSecondHalf = "second half"
	subsetNamed      = "named groups"
	subsetAll        = "all"
)

// sample is one user agent from a public list.
type sample struct {
	group string // the browser or bot under which the list files the agent
	agent string
}

// subsets returns the subsets that the sample belongs to.
//
// The two halves let rules be tuned on one and measured on the other. They are
// split by group, so that nearly identical agents stay in the same half.
func (s sample) subsets() []string {
	half := subsetFirstHalf
	if crc32.ChecksumIEEE([]byte(s.group))%2 != 0 {
		half = subsetSecondHalf
	}
	// isbot files its oddities and minor bots under groups that begin with "ZZZ".
	if strings.HasPrefix(s.group, "ZZZ") {
		return []string{half, subsetAll}
	}
	return []string{half, subsetAll, subsetNamed}
}

func TestPublicListsAreToldApart(t *testing.T) {
	corpora := os.Getenv("ATAJO_TEST_CORPORA")
	if corpora == "" {
		t.Skip("set ATAJO_TEST_CORPORA to a folder that holds user-agents/")
	}
	lists := []struct {
		file       string
		parse      func(*testing.T, []byte) []sample
		minPercent float64 // the bounds for the share that is classified as bots
		maxPercent float64
	}{
		// The list of browsers also has crawlers and scripts that its authors choose to
		// let through, such as Yahoo's Slurp. Those alone are more than 1% of it.
		{"isbot-browsers.yml", parseBrowserList, 0, 2.6},
		{"isbot-crawlers.yml", parseYAMLList, 95, 100},
		{"crawler-user-agents.json", parseJSONList, 95, 100},
	}
	for _, list := range lists {
		t.Run(list.file, func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join(corpora, "user-agents", list.file))
			if err != nil {
				t.Fatal(err)
			}
			percent := percentClassifiedAsBots(t, list.parse(t, data))
			if percent < list.minPercent || percent > list.maxPercent {
				t.Errorf("%.1f%% are called bots, want %v%% to %v%%", percent, list.minPercent, list.maxPercent)
			}
		})
	}
}

// percentClassifiedAsBots returns the share of bots among all samples, and logs it
// for each subset.
func percentClassifiedAsBots(t *testing.T, samples []sample) float64 {
	t.Helper()
	if len(samples) == 0 {
		t.Fatal("the list is empty")
	}
	parser := NewAgentParser()
	bots := map[string]float64{}
	total := map[string]float64{}
	for _, s := range samples {
		got := parser.Classify(s.agent)
		checkAgentInvariants(t, s.agent, got)
		for _, subset := range s.subsets() {
			total[subset]++
			if got.Bot != "" {
				bots[subset]++
			}
		}
	}

	percent := func(subset string) float64 { return 100 * bots[subset] / total[subset] }
	for _, subset := range []string{subsetFirstHalf, subsetSecondHalf, subsetNamed, subsetAll} {
		t.Logf("%s: %v of %v are called bots (%.1f%%)", subset, bots[subset], total[subset], percent(subset))
	}
	return percent(subsetAll)
}

// parseBrowserList reads isbot's list of browsers, without the agents of Android's
// HTTP library. isbot lets those through, whereas Atajo counts every library as a bot.
func parseBrowserList(t *testing.T, data []byte) []sample {
	t.Helper()
	return slices.DeleteFunc(parseYAMLList(t, data), func(s sample) bool {
		return strings.HasPrefix(s.agent, "Dalvik/")
	})
}

// parseYAMLList reads a list in the format of isbot.
func parseYAMLList(t *testing.T, data []byte) []sample {
	t.Helper()
	var groups map[string][]string
	if err := yaml.Unmarshal(data, &groups); err != nil {
		t.Fatal(err)
	}
	var samples []sample
	for group, agents := range groups {
		for _, agent := range agents {
			samples = append(samples, sample{group, agent})
		}
	}
	return samples
}

// parseJSONList reads a list in the format of crawler-user-agents.
func parseJSONList(t *testing.T, data []byte) []sample {
	t.Helper()
	var groups []struct {
		Pattern   string
		Instances []string
	}
	if err := json.Unmarshal(data, &groups); err != nil {
		t.Fatal(err)
	}
	var samples []sample
	for _, group := range groups {
		for _, agent := range group.Instances {
			samples = append(samples, sample{group.Pattern, agent})
		}
	}
	return samples
}
