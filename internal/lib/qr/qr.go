// Package qr draws a short URL as a QR code.
package qr

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"strings"

	"atajo/internal/core/errs"

	"github.com/boombuler/barcode"
	"github.com/boombuler/barcode/qr"
)

// Sizes of an image, in pixels.
const (
	MinSize     = 64
	DefaultSize = 512
	MaxSize     = 2048
)

// margin is the light border that readers need, in modules.
const margin = 4

// Code is a square of dark and light modules.
type Code struct {
	symbol barcode.Barcode
	side   int // with the margins
}

// New returns the code for a URL.
func New(url string) (Code, error) {
	symbol, err := qr.Encode(url, qr.M, qr.Auto)
	if err != nil {
		return Code{}, errs.Invalid("code", "makes a short URL of %d bytes, which is too long for a QR code", len(url))
	}
	return Code{symbol: symbol, side: symbol.Bounds().Dx() + 2*margin}, nil
}

func (c Code) dark(x, y int) bool {
	at := image.Pt(x-margin, y-margin)
	return at.In(c.symbol.Bounds()) && color.GrayModel.Convert(c.symbol.At(at.X, at.Y)) == color.Gray{}
}

// Image returns a URL's code as "png", the default, or "svg". A size of 0 is DefaultSize.
func Image(url, format string, size int) (data []byte, contentType string, err error) {
	if size = cmp.Or(size, DefaultSize); size < MinSize || size > MaxSize {
		return nil, "", errs.Invalid("size", "must be from %d to %d pixels", MinSize, MaxSize)
	}
	c, err := New(url)
	switch {
	case err != nil:
		return nil, "", err
	case format == "svg":
		return c.svg(size), "image/svg+xml", nil
	case format != "" && format != "png":
		return nil, "", errs.Invalid("format", "%.20q is not a format; use png or svg", format)
	case size < c.side:
		return nil, "", errs.Invalid("size", "must be %d or more for a short URL of this length", c.side)
	}
	data, err = c.png(size)
	return data, "image/png", err
}

// png gives each module a whole number of pixels, and the rest to the margin.
func (c Code) png(size int) ([]byte, error) {
	picture := image.NewPaletted(image.Rect(0, 0, size, size), color.Palette{color.White, color.Black})
	scale, rest := size/c.side, size%c.side/2
	ink := bytes.Repeat([]byte{1}, scale)
	for y := range c.side {
		for x := range c.side {
			for line := 0; line < scale && c.dark(x, y); line++ {
				copy(picture.Pix[picture.PixOffset(rest+x*scale, rest+y*scale+line):], ink)
			}
		}
	}
	var b bytes.Buffer
	err := png.Encode(&b, picture)
	return b.Bytes(), err
}

func (c Code) svg(size int) []byte {
	b := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%[1]d" viewBox="0 0 %[2]d %[2]d" shape-rendering="crispEdges">`+
		`<rect width="%[2]d" height="%[2]d" fill="#fff"/><path fill="#000" d="`, size, c.side)
	for y := range c.side {
		for x := 0; x < c.side; x++ {
			start := x
			for c.dark(x, y) {
				x++
			}
			if x > start {
				b = fmt.Appendf(b, "M%d %dh%dv1h-%[3]dz", start, y, x-start)
			}
		}
	}
	return append(b, "\"/></svg>\n"...)
}

// Text draws the code in block characters, two modules to each. With colours it
// is black on white in any terminal; without, it suits a light background.
func (c Code) Text(colours bool) string {
	blocks := map[[2]bool]string{{false, false}: " ", {true, false}: "▀", {false, true}: "▄", {true, true}: "█"}
	start, end := "", "\n"
	if colours {
		start, end = "\x1b[38;5;16;48;5;231m", "\x1b[0m\n"
	}
	var b strings.Builder
	for y := 0; y < c.side; y += 2 {
		b.WriteString(start)
		for x := range c.side {
			b.WriteString(blocks[[2]bool{c.dark(x, y), c.dark(x, y+1)}])
		}
		b.WriteString(end)
	}
	return b.String()
}
