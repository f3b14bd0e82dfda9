package qr

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"maps"
	"strings"
	"testing"

	encoder "github.com/boombuler/barcode/qr"

	"atajo/internal/core/errs"
)

const (
	testURL = "https://s.example/abc"
	// testWidth is the 25 modules of a version 2 code, which testURL needs, and a quiet zone of 4 on each side.
	testWidth = 33
)

// pointSet holds the positions of dark modules or pixels.
type pointSet map[image.Point]bool

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// darkPixels returns the black pixels of an image.
func darkPixels(img image.Image) pointSet {
	dark := pointSet{}
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			if color.GrayModel.Convert(img.At(x, y)) == (color.Gray{Y: 0}) {
				dark[image.Pt(x, y)] = true
			}
		}
	}
	return dark
}

// wantDrawing checks a drawing against the encoder's own symbol for testURL. The symbol must start at
// (offset, offset), with scale points to a module.
func wantDrawing(t *testing.T, got pointSet, offset, scale int) {
	t.Helper()
	symbol, err := encoder.Encode(testURL, encoder.M, encoder.Auto)
	must(t, err)
	want := pointSet{}
	for module := range darkPixels(symbol) {
		for y := range scale {
			for x := range scale {
				want[module.Mul(scale).Add(image.Pt(offset+x, offset+y))] = true
			}
		}
	}
	if len(want) == 0 || !maps.Equal(got, want) {
		t.Errorf("the %d dark points are not the %d of the code", len(got), len(want))
	}
}

func TestPNGShowsTheCodeCenteredInWholePixels(t *testing.T) {
	tests := []struct {
		name     string
		format   string
		size     int
		wantSize int
		scale    int // pixels per module
		offset   int // pixels before the first module
	}{
		{name: "defaults", wantSize: 512, scale: 15, offset: 68},
		{name: "smallest", format: "png", size: MinSize, wantSize: 64, scale: 1, offset: 19},
		{name: "exact fit", format: "png", size: 3 * testWidth, wantSize: 99, scale: 3, offset: 12},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			data, contentType, err := Image(testURL, test.format, test.size)
			must(t, err)
			img, err := png.Decode(bytes.NewReader(data))
			must(t, err)
			if contentType != "image/png" || img.Bounds() != image.Rect(0, 0, test.wantSize, test.wantSize) {
				t.Errorf("got %s of %v; want image/png of %d pixels", contentType, img.Bounds(), test.wantSize)
			}
			wantDrawing(t, darkPixels(img), test.offset, test.scale)
		})
	}
}

func TestSVGShowsTheCodeAtTheGivenSize(t *testing.T) {
	data, contentType, err := Image(testURL, "svg", MaxSize)
	must(t, err)
	var svg struct {
		Width   int    `xml:"width,attr"`
		Height  int    `xml:"height,attr"`
		ViewBox string `xml:"viewBox,attr"`
		Path    struct {
			Data string `xml:"d,attr"`
		} `xml:"path"`
	}
	must(t, xml.Unmarshal(data, &svg))
	if contentType != "image/svg+xml" || svg.Width != MaxSize || svg.Height != MaxSize || svg.ViewBox != "0 0 33 33" {
		t.Errorf("got %s of %d by %d with the view box %q", contentType, svg.Width, svg.Height, svg.ViewBox)
	}

	dark := pointSet{}
	for rectangle := range strings.SplitSeq(strings.TrimSuffix(svg.Path.Data, "z"), "z") {
		var x, y, right, left int
		_, err := fmt.Sscanf(rectangle, "M%d %dh%dv1h-%d", &x, &y, &right, &left)
		if err != nil || left != right {
			t.Fatalf("%q is not a rectangle: %v", rectangle, err)
		}
		for i := range right {
			dark[image.Pt(x+i, y)] = true
		}
	}
	wantDrawing(t, dark, 4, 1)
}

func TestTextShowsTwoRowsOfModulesInEachLine(t *testing.T) {
	tests := []struct {
		name           string
		useColor       bool
		prefix, suffix string // of each line
	}{
		{name: "plain", suffix: "\n"},
		{name: "black on white", useColor: true, prefix: "\x1b[38;5;16;48;5;231m", suffix: "\x1b[0m\n"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			code, err := New(testURL)
			must(t, err)
			dark := pointSet{}
			y := 0
			for line := range strings.Lines(code.Text(test.useColor)) {
				line, hasPrefix := strings.CutPrefix(line, test.prefix)
				line, hasSuffix := strings.CutSuffix(line, test.suffix)
				blocks := []rune(line)
				if !hasPrefix || !hasSuffix || len(blocks) != testWidth {
					t.Fatalf("%q is not %d characters between %q and %q", line, testWidth, test.prefix, test.suffix)
				}
				for x, block := range blocks {
					if block == '▀' || block == '█' {
						dark[image.Pt(x, y)] = true
					}
					if block == '▄' || block == '█' {
						dark[image.Pt(x, y+1)] = true
					}
				}
				y += 2
			}
			if y != testWidth+1 {
				t.Errorf("the text has %d rows of modules; want %d", y, testWidth+1)
			}
			wantDrawing(t, dark, 4, 1)
		})
	}
}

func TestImageRejectsUnusableArgumentsAndNamesTheField(t *testing.T) {
	tests := []struct {
		name   string
		url    string
		format string
		size   int
		want   string
	}{
		{"too small", testURL, "png", MinSize - 1, "size: must be from 64 to 2048 pixels"},
		{"too large", testURL, "svg", MaxSize + 1, "size: must be from 64 to 2048 pixels"},
		{"unknown format", testURL, "gif", 0, `format: "gif" is not a format`},
		{"fewer pixels than modules", strings.Repeat("x", 200), "png", MinSize, "size: must be 65 or more"},
		{"URL too long", strings.Repeat("x", 3000), "svg", 0, "code: makes a short URL of 3000 bytes"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			_, _, err := Image(test.url, test.format, test.size)
			invalid, ok := errors.AsType[*errs.Error](err)
			if !ok || invalid.Kind != errs.KindInvalid || !strings.HasPrefix(err.Error(), test.want) {
				t.Errorf("got %v; want an errs.Invalid error that starts with %q", err, test.want)
			}
		})
	}
}
