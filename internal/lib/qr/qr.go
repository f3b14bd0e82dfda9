// Package qr draws a URL as a QR code: a PNG or SVG image with [Image], or text for a terminal with [Code.Text].
//
// The encoding is done by github.com/boombuler/barcode. This package adds the quiet zone and the rendering. As in
// the QR standard, a module is one of the small dark or light squares that make up a code.
package qr

import (
	"image"
	"image/color"

	"github.com/boombuler/barcode"
	"github.com/boombuler/barcode/qr"

	"atajo/internal/core/errs"
)

// These are the limits and the default for the width and height of an image, in pixels.
const (
	MinSize     = 64
	DefaultSize = 512
	MaxSize     = 2048
)

// quietZone is the width, in modules, of the light border that scanners need around a code.
const quietZone = 4

// Code is a QR code: a square of dark and light modules.
type Code struct {
	symbol barcode.Barcode
	width  int // in modules, including the quiet zone on both sides
}

// New encodes a URL with medium error correction. It returns an errs.Invalid error if the URL is too long.
func New(url string) (Code, error) {
	symbol, err := qr.Encode(url, qr.M, qr.Auto)
	if err != nil {
		return Code{}, errs.Invalid("code", "makes a short URL of %d bytes, which is too long for a QR code", len(url))
	}
	return Code{symbol: symbol, width: symbol.Bounds().Dx() + 2*quietZone}, nil
}

// Image returns the QR code of a URL as an image of size by size pixels. The format is "png" or "svg", and an empty
// one means "png". A size of 0 means DefaultSize. Unusable arguments give an errs.Invalid error.
func Image(url, format string, size int) (data []byte, contentType string, err error) {
	if size == 0 {
		size = DefaultSize
	}
	if size < MinSize || size > MaxSize {
		return nil, "", errs.Invalid("size", "must be from %d to %d pixels", MinSize, MaxSize)
	}
	code, err := New(url)
	if err != nil {
		return nil, "", err
	}

	switch format {
	case "svg":
		return code.svg(size), "image/svg+xml", nil
	case "png", "":
		if size < code.width { // Each module needs at least one pixel.
			return nil, "", errs.Invalid("size", "must be %d or more for a short URL of this length", code.width)
		}
		data, err = code.png(size)
		return data, "image/png", err
	default:
		return nil, "", errs.Invalid("format", "%.20q is not a format; use png or svg", format)
	}
}

// isDark reports whether a module is dark. The coordinates include the quiet zone, and everything beyond the code
// is light.
func (c Code) isDark(x, y int) bool {
	at := image.Pt(x-quietZone, y-quietZone)
	if !at.In(c.symbol.Bounds()) {
		return false
	}
	black := color.Gray{Y: 0}
	return color.GrayModel.Convert(c.symbol.At(at.X, at.Y)) == black
}
