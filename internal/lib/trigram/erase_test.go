package trigram

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
)

func TestErasedPagesTellNothingOfADocument(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	erased := roaring.BitmapOf(0, 7, 299)
	full, without := NewBuilder(), NewBuilder()
	for document := range 300 {
		text := "https://example.test/" + randomText(rng, 40)
		full.Add(text)
		if erased.ContainsInt(document) {
			text = ""
		}
		without.Add(text)
	}
	pages, wantPages := full.Finish(), without.Finish()
	wantPages.TermPages = pages.TermPages

	for number := range pages.PageCount() {
		page, err := pages.Encode(number)
		if err != nil {
			t.Fatal(err)
		}
		want := bytes.Repeat([]byte{0xFF}, filterPageSize)
		if number < pages.TermPages {
			want, err = wantPages.Encode(number)
		}
		got, eraseErr := pages.Erase(number, page, erased)
		if err != nil || eraseErr != nil || !bytes.Equal(got, want) {
			t.Fatalf("page %d is not as if the documents had been empty (%v, %v)", number, err, eraseErr)
		}
	}
}
