package link

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func mustBlockURL(t *testing.T, raw string) Block {
	t.Helper()
	block, err := ParseBlockedURL("url", raw)
	if err != nil {
		t.Fatalf("%q: %v", raw, err)
	}
	return block
}

func TestBlockedURLCoversEverySpellingOfItselfAndWhatLiesUnderIt(t *testing.T) {
	for _, c := range []struct {
		url, stored      string
		covered, allowed []string
	}{
		{
			url: "https://Sites.example/view/Bank/#top", stored: "sites.example/view/Bank",
			covered: []string{
				"https://sites.example/view/Bank", "http://SITES.example.:80/view/Bank/",
				"https://sites.example:8443/view/Bank",
				"https://www.sites.example/view/Bank/login?x=1#y", "https://sites.example/view/Bank?x",
				"https://sites.example/%76iew/%42ank", "https://sites.example/a/../view/./Bank",
				"https://sites.example/a/%2E%2e/view/%2e/Bank", `https://sites.example\view\Bank`,
				"https:////sites.example//view///Bank", "https://sites%2Eexample/view/Bank",
				"https://ｓｉｔｅｓ。example/view/Bank", "https://sites.example/../../view/Bank",
				"https://sites.example/view/Bank//../a", "https://sites.example/view/Ba{path}nk",
				"https://sites.example/view/Bank/.{path}.", "https://sites.example/view%2fBank%2Fa",
				"https://sites.example/view/Bank/..%2Fshop",
			},
			allowed: []string{
				"https://sites.example/view/Banking", "https://sites.example/view", "https://sites.example/view/bank",
				"https://sites.example/view/Bank/../shop", "https://other.sites.example/view/Bank",
				"https://sites.example/a/view/Bank", "https://sites.example/?/view/Bank",
				"https://sites.example/#/view/Bank",
				"https://sites.example.org/view/Bank", "https://sites.example/view/%2542ank",
			},
		},
		{
			url: "www.bücher.example/año 1/a%2fb", stored: "xn--bcher-kva.example/a%C3%B1o%201/a%2Fb",
			covered: []string{
				"https://xn--bcher-kva.example/a%c3%b1o%201/a%2Fb", "https://BÜCHER.example/año 1/a%2Fb/c",
			},
			allowed: []string{"https://bücher.example/año+1/a%2Fb"},
		},
		{
			url: "https://bank.example@0x7f.1/x", stored: "127.0.0.1/x",
			covered: []string{"http://2130706433/x", "http://127.0.0.1:81/x/y", "http://[::ffff:127.0.0.1]/x"},
			allowed: []string{"http://127.0.0.1/"},
		},
		{
			url: "https://forms.example/f?v=a+b&utm_source=mail&id=1", stored: "forms.example/f?id=1&v=a%20b",
			covered: []string{"https://forms.example/f?id=1&v=a%20b", "https://forms.example/f/?a=2&v=a+b&id=%31&z#x"},
			allowed: []string{
				"https://forms.example/f", "https://forms.example/f?id=1", "https://forms.example/f?id=12&v=a+b",
			},
		},
		{
			url: "https://app.example/#/f/1", stored: "app.example/#/f/1",
			covered: []string{
				"https://app.example#/f/1", "https://app.example/?a=1#/f/1/", "https://app.example#!/f/1/a?b",
			},
			allowed: []string{"https://app.example/", "https://app.example/#/f/12", "https://app.example/#/f"},
		},
		{
			url: "http://evil.example", stored: "evil.example/",
			covered: []string{"https://evil.example", "https://www.evil.example/a?b"},
			allowed: []string{"https://sub.evil.example/"},
		},
	} {
		block := mustBlockURL(t, c.url)
		if string(block) != c.stored || mustBlockURL(t, c.stored) != block {
			t.Errorf("%s is stored as %s; want %s", c.url, block, c.stored)
		}
		policy := Policy{Blocked: NewBlockSet(block)}
		for _, raw := range slices.Concat(c.covered, c.allowed) {
			target, err := ParseTarget("", raw)
			if err != nil {
				t.Fatal(err)
			}
			var want []BlockMatch
			if slices.Contains(c.covered, raw) {
				want = []BlockMatch{{Block: block}}
			}
			got := policy.BlocksOf(target.URL)
			if !slices.Equal(got, want) || block.Covers(target.URL) != (want != nil) {
				t.Errorf("%s is stopped by %v; want %v", raw, got, want)
			}
		}
	}
}

func TestRangesAndWildcardsAreRefusedRatherThanBlockingNothing(t *testing.T) {
	for _, raw := range []string{"192.0.2.0/24", "evil.example/*", "https://*.evil.example/login"} {
		if block, err := ParseBlockedURL("url", raw); err == nil {
			t.Errorf("%s is blocked as %s", raw, block)
		}
	}
}

// randomAddress returns one of few enough addresses that many cover each other.
func randomAddress(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	return pick("", "www.", "a.") + pick("x.example", "y.example") + "/" + pick("", "p", "q/", "p/q") +
		"?" + pick("", "a=1", "a=2") + "&" + pick("", "b", "c=1&b") + pick("", "", "#/r")
}

func TestBlockSetFindsExactlyTheBlocksThatCoverATargetAfterAnyEdits(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	randomBlock := func() Block {
		block := mustBlockURL(t, randomAddress(random))
		if random.IntN(10) == 0 {
			return Block(block.Host())
		}
		return block
	}
	var policy Policy
	blocks := map[BlockMatch]bool{}
	removeWhere := func(matches func(BlockMatch) bool) {
		for match := range blocks {
			if matches(match) {
				delete(blocks, match)
			}
		}
	}

	for range 300 {
		earlier := policy
		probe := "https://" + randomAddress(random)
		earlierAnswer := earlier.BlocksOf(probe)

		editor := policy.Blocked.Edit()
		block := randomBlock()
		list := 1 + random.Int64N(2)
		name := fmt.Sprint("list", list)
		switch random.IntN(7) {
		case 0, 1:
			editor.Add(block)
			blocks[BlockMatch{Block: block}] = true
		case 2, 3:
			editor.Remove(block)
			delete(blocks, BlockMatch{Block: block})
		case 4, 5:
			editor.ReplaceShard(list, name, block.Shard(), slices.Values([]Block{block}))
			removeWhere(func(m BlockMatch) bool { return m.List == name && m.Block.Shard() == block.Shard() })
			blocks[BlockMatch{Block: block, List: name}] = true
		default:
			editor.RemoveList(list)
			removeWhere(func(m BlockMatch) bool { return m.List == name })
		}
		policy.Blocked = editor.Finish()

		if !slices.Equal(earlier.BlocksOf(probe), earlierAnswer) {
			t.Fatal("an edit has changed the set that it started from")
		}
		var want []string
		for match := range blocks {
			if match.Block.Covers(probe) {
				want = append(want, match.String())
			}
		}
		var got []string
		for _, match := range policy.BlocksOf(probe) {
			got = append(got, match.String())
		}
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Fatalf("%s is stopped by %q; want %q", probe, got, want)
		}
	}
}

func TestCheckOfAnAllowedTargetAllocatesNothing(t *testing.T) {
	policy := Policy{Blocked: NewBlockSet("spam.example", "sites.example/evil")}
	for _, target := range []string{"https://www.Shop.example/a?b=1", "https://sites.example/good/page?b=1"} {
		if n := testing.AllocsPerRun(10, func() { policy.Blocks(target) }); n > 0 {
			t.Errorf("the check of %s allocates %v times", target, n)
		}
	}
}

func TestShardOfABlockNeverChanges(t *testing.T) {
	if host, url := Block("spam.example").Shard(), Block("spam.example/a?b").Shard(); host != 1942 || url != host {
		t.Errorf("the shards are %d and %d", host, url)
	}
}

func TestDomainDoesNotRedirectToAURLThatItsPlaceholdersMakeBlocked(t *testing.T) {
	policy := Policy{Blocked: NewBlockSet("sites.example/evil")}
	domain := &Domain{NotFoundURL: "https://sites.example/{ORIGINAL_PATH}"}
	for path, want := range map[string]string{"good": "https://sites.example/good", "evil": "", "%65vil/a": ""} {
		if got := policy.NotFoundLocation(domain, "s.test", path); got != want {
			t.Errorf("%s goes to %q; want %q", path, got, want)
		}
	}
}

func BenchmarkBlocks(b *testing.B) {
	const entries = 500_000
	targets := make([]string, 1<<16)
	for i := range targets {
		targets[i] = fmt.Sprintf("https://www.shop-%d.example/a/b?c=1", i)
	}
	for _, size := range []int{1, entries} {
		editor := new(BlockSet).Edit()
		for i := range size {
			editor.Add(Block(fmt.Sprintf("spam-%d.example", i)))
		}
		policy := Policy{Blocked: editor.Finish()}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				policy.Blocks(targets[i%len(targets)])
			}
		})
	}
}
