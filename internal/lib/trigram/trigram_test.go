package trigram

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func randomText(rng *rand.Rand, length int) string {
	letters := []rune("abcdefghijKLMNOPQRST0123/.-é東")
	text := make([]rune, length)
	for i := range text {
		text[i] = letters[rng.IntN(len(letters))]
	}
	return string(text)
}

// testIndex is some segments in memory.
type testIndex struct {
	documents [][]string
	segments  []Segment
	pages     []Pages
	pagesRead int
}

func newTestIndex(rng *rand.Rand, sizes ...int) *testIndex {
	var index testIndex
	for _, size := range sizes {
		builder := NewBuilder()
		var documents []string
		for range size {
			text := "https://example.test/" + randomText(rng, 40)
			documents = append(documents, text)
			builder.Add(text)
		}
		pages := builder.Finish()
		index.documents = append(index.documents, documents)
		index.segments = append(index.segments, pages.Segment)
		index.pages = append(index.pages, pages)
	}
	return &index
}

func (x *testIndex) read(refs []PageRef) ([][]byte, error) {
	var pages [][]byte
	for _, ref := range refs {
		page, err := x.pages[ref.Segment].Encode(ref.Page)
		if err != nil {
			return nil, err
		}
		pages = append(pages, page)
	}
	x.pagesRead += len(pages)
	return pages, nil
}

func TestCandidatesIncludeEveryMatchAndLittleElse(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	// The largest segment has more postings than a Builder collects at once.
	index := newTestIndex(rng, 1, 300, 9000)
	matches, candidates := 0, 0
	for range 40 {
		text := []rune(index.documents[1][rng.IntN(300)])
		start := 21 + rng.IntN(30)
		word := strings.ToLower(string(text[start : start+3+rng.IntN(6)]))
		found, err := NewMatcher([]string{word, "example"}).Match(index.segments, index.read)
		if err != nil {
			t.Fatal(err)
		}
		for s, documents := range index.documents {
			candidates += int(found[s].GetCardinality())
			for d, document := range documents {
				if !strings.Contains(strings.ToLower(document), word) {
					continue
				}
				matches++
				if !found[s].ContainsInt(d) {
					t.Errorf("%q is no candidate for %q", document, word)
				}
			}
		}
	}
	if candidates > 2*matches {
		t.Errorf("%d matches have %d candidates", matches, candidates)
	}
}

func TestMatcherReadsRareTermsFirstOnceItKnowsThem(t *testing.T) {
	index := newTestIndex(rand.New(rand.NewPCG(5, 6)), 50, 50, 50)
	matcher := NewMatcher([]string{"https://example.test/zzz"})
	for range 4 {
		index.pagesRead = 0
		if _, err := matcher.Match(index.segments, index.read); err != nil {
			t.Fatal(err)
		}
	}
	if index.pagesRead != len(index.segments) {
		t.Errorf("read %d pages; want one for each segment", index.pagesRead)
	}
}

func TestShortSubstringsHaveNoMatcher(t *testing.T) {
	if NewMatcher([]string{"ab", "", "c d"}) != nil {
		t.Error("got a matcher")
	}
}

func TestStoredHashesDoNotChange(t *testing.T) {
	trigrams := slices.Collect(gramsOf("aBc", trigramLength))
	if got := termOf(trigrams[0]); got != 71243 {
		t.Errorf("the term is %d; stored indexes have another", got)
	}
	grams := slices.Collect(gramsOf("aBcdef", filterGramLength))
	if got := filterKeyOf(grams[0]); got != 6101554030367992831 {
		t.Errorf("the key is %d; stored indexes have another", got)
	}
}

func TestFilterRulesOutMostSegmentsWithOneRead(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	index := newTestIndex(rng, 4000)
	const searches = 200
	for range searches {
		if _, err := NewMatcher([]string{randomText(rng, 8)}).Match(index.segments, index.read); err != nil {
			t.Fatal(err)
		}
	}
	if index.pagesRead > searches*5/4 {
		t.Errorf("%d searches read %d pages", searches, index.pagesRead)
	}
}

func TestCutOffPageIsAnError(t *testing.T) {
	page, err := newTestIndex(rand.New(rand.NewPCG(7, 8)), 1).pages[0].Encode(0)
	if err != nil {
		t.Fatal(err)
	}
	for _, length := range []int{3, len(page) - 1} {
		if _, err := findEntry(page[:length], termCount); !errors.Is(err, errDamagedPage) {
			t.Errorf("a page of %d bytes gives %v", length, err)
		}
	}
}
