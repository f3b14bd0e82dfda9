package qr

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"strings"
)

// png draws the code in size by size pixels. Each module gets the same whole number of pixels, which keeps its
// edges sharp. The pixels that are left over widen the quiet zone.
func (c Code) png(size int) ([]byte, error) {
	const blackIndex = 1 // in the palette
	img := image.NewPaletted(image.Rect(0, 0, size, size), color.Palette{color.White, color.Black})
	scale := size / c.width
	padding := size % c.width / 2
	moduleRow := bytes.Repeat([]byte{blackIndex}, scale)
	for y := range c.width {
		for x := range c.width {
			if !c.isDark(x, y) {
				continue
			}
			for row := range scale {
				offset := img.PixOffset(padding+x*scale, padding+y*scale+row)
				copy(img.Pix[offset:], moduleRow)
			}
		}
	}

	var out bytes.Buffer
	err := png.Encode(&out, img)
	return out.Bytes(), err
}

// svg draws the code as one path on a white square, with a rectangle for each horizontal run of dark modules.
func (c Code) svg(size int) []byte {
	const (
		header = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[1]d" viewBox="0 0 %[2]d %[2]d" ` +
			`shape-rendering="crispEdges"><rect width="%[2]d" height="%[2]d" fill="#fff"/><path fill="#000" d="`
		rectangle = "M%[1]d %[2]dh%[3]dv1h-%[3]dz" // takes x, y and the width
		footer    = "\"/></svg>\n"
	)
	out := fmt.Appendf(nil, header, size, c.width)
	for y := range c.width {
		for x := 0; x < c.width; x++ {
			runStart := x
			for c.isDark(x, y) {
				x++
			}
			if x > runStart {
				out = fmt.Appendf(out, rectangle, runStart, y, x-runStart)
			}
		}
	}
	return append(out, footer...)
}

// Text draws the code with Unicode block characters, each of which shows two modules, one above the other. With
// useColor, ANSI escape codes make it black on white in any terminal. Without, it needs a light background.
func (c Code) Text(useColor bool) string {
	const (
		ansiBlackOnWhite = "\x1b[38;5;16;48;5;231m"
		ansiReset        = "\x1b[0m"
	)
	var out strings.Builder
	for y := 0; y < c.width; y += 2 {
		if useColor {
			out.WriteString(ansiBlackOnWhite)
		}
		for x := range c.width {
			out.WriteRune(blockCharacter(c.isDark(x, y), c.isDark(x, y+1)))
		}
		if useColor {
			out.WriteString(ansiReset)
		}
		out.WriteByte('\n')
	}
	return out.String()
}

func blockCharacter(topIsDark, bottomIsDark bool) rune {
	switch {
	case topIsDark && bottomIsDark:
		return '█'
	case topIsDark:
		return '▀'
	case bottomIsDark:
		return '▄'
	default:
		return ' '
	}
}
