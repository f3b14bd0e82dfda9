package visitor

import (
	"encoding/json"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// A sample is one agent of a public list.
type sample struct {
	group, agent string
}

// half splits a list by group, so that rules can be tuned on one half and
// measured on the other without sharing near copies.
func (s sample) half() string {
	if crc32.ChecksumIEEE([]byte(s.group))%2 == 0 {
		return "first half"
	}
	return "second half"
}

func TestPublicListsAreToldApart(t *testing.T) {
	corpora := os.Getenv("ATAJO_TEST_CORPORA")
	if corpora == "" {
		t.Skip("set ATAJO_TEST_CORPORA to a folder that holds user-agents/")
	}
	lists := []struct {
		file        string
		parse       func(*testing.T, []byte) []sample
		least, most float64 // the percentage called bots
	}{
		// This list also holds crawlers and scripts that its authors choose to let
		// through, such as Yahoo's Slurp. They alone are more than 1% of it.
		{"isbot-browsers.yml", parseYAMLList, 0, 2.6},
		{"isbot-crawlers.yml", parseYAMLList, 95, 100},
		{"crawler-user-agents.json", parseJSONList, 95, 100},
	}
	agents := NewAgentParser()
	for _, list := range lists {
		t.Run(list.file, func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join(corpora, "user-agents", list.file))
			if err != nil {
				t.Fatal(err)
			}
			bots, total := map[string]float64{}, map[string]float64{}
			for _, s := range list.parse(t, data) {
				if list.least == 0 && strings.HasPrefix(s.agent, "Dalvik/") {
					continue // This list lets Android's HTTP library through, and Atajo calls every library a bot.
				}
				got := agents.Classify(s.agent)
				checkContract(t, s.agent, got)
				parts := []string{s.half(), "all"}
				if !strings.HasPrefix(s.group, "ZZZ") { // how isbot marks its glitches and minor bots
					parts = append(parts, "named groups")
				}
				for _, part := range parts {
					total[part]++
					if got.Bot != "" {
						bots[part]++
					}
				}
			}
			for _, part := range []string{"first half", "second half", "named groups", "all"} {
				t.Logf("%s: %v of %v are called bots (%.1f%%)", part, bots[part], total[part], 100*bots[part]/total[part])
			}
			if share := 100 * bots["all"] / total["all"]; total["all"] == 0 || share < list.least || share > list.most {
				t.Errorf("%.1f%% are called bots, want %v%% to %v%%", share, list.least, list.most)
			}
		})
	}
}

func parseYAMLList(t *testing.T, data []byte) (samples []sample) {
	var groups map[string][]string
	if err := yaml.Unmarshal(data, &groups); err != nil {
		t.Fatal(err)
	}
	for group, agents := range groups {
		for _, agent := range agents {
			samples = append(samples, sample{group, agent})
		}
	}
	return samples
}

func parseJSONList(t *testing.T, data []byte) (samples []sample) {
	var groups []struct {
		Pattern   string
		Instances []string
	}
	if err := json.Unmarshal(data, &groups); err != nil {
		t.Fatal(err)
	}
	for _, group := range groups {
		for _, agent := range group.Instances {
			samples = append(samples, sample{group.Pattern, agent})
		}
	}
	return samples
}
