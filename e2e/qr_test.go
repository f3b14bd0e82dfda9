package e2e

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/color"
	"image/png"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"atajo/internal/testutil/servers"
)

// decodeQR returns the text that zbarimg, an independent decoder, reads from a PNG.
func decodeQR(t *testing.T, picture string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "code.png")
	must(t, os.WriteFile(path, []byte(picture), 0o600))
	zbarimg := servers.Program(t, "zbarimg")
	text, err := exec.Command(zbarimg, "--quiet", "--raw", "-Sdisable", "-Sqrcode.enable", path).Output()
	must(t, err)
	return strings.TrimSpace(string(text))
}

// renderText draws block characters as a terminal with a light background would,
// and returns a PNG. Each character is two modules of the QR code, one above the other.
func renderText(t *testing.T, text string) string {
	const module = 4 // The size of a module in pixels.
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	picture := image.NewGray(image.Rect(0, 0, len([]rune(lines[0]))*module, len(lines)*2*module))
	for y := range picture.Rect.Dy() {
		line := []rune(lines[y/module/2])
		ink := "▀█" // The characters whose upper half is dark.
		if y/module%2 == 1 {
			ink = "▄█"
		}
		for x := range picture.Rect.Dx() {
			if !strings.ContainsRune(ink, line[x/module]) {
				picture.Set(x, y, color.White)
			}
		}
	}
	var b bytes.Buffer
	must(t, png.Encode(&b, picture))
	return b.String()
}

// renderSVG shows an SVG on a black page, and returns a screenshot as a PNG.
func (tab browserTab) renderSVG(svg string) string {
	tab.t.Helper()
	source := "data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString([]byte(svg))
	tab.open("data:text/html," + url.PathEscape(`<body bgcolor=black><img src="`+source+`">`))
	return string(runInTab(tab, chromedp.CaptureScreenshot()))
}

// qrLinks creates one link with a generated code, and one whose short URL is about as long as possible.
func qrLinks(n *node) []link {
	return []link{n.admin.create(nil), n.admin.create(object{"alias": "Café/" + strings.Repeat("日本🎉", 41)})}
}

func TestQRCodesAsPNGAndTextDecodeToTheShortURL(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	browser := n.setUpAdmin()
	for _, l := range qrLinks(n) {
		file := filepath.Join(t.TempDir(), "code.PNG")
		n.cli("qr", l.Code, "-o", file).expectSuccess()
		text, _, _ := strings.Cut(n.cli("qr", l.Code).stdout.String(), l.ShortURL)
		for source, picture := range map[string]string{
			"the API":         n.admin.get(linkPath(l.Code) + "/qr").expect(200).body,
			"the link's page": browser.open("/-/links/" + url.PathEscape(l.Code)).follow("PNG").expectOK().body,
			"the list":        browser.open("/-/").row(l.Code).follow("Save the QR code").expectOK().body,
			"a file":          readFile(t, file),
			"standard output": n.cli("qr", l.ShortURL, "--format", "png", "--size", "777").stdout.String(),
			"the terminal":    renderText(t, text),
		} {
			equal(t, "the code from "+source, decodeQR(t, picture), l.ShortURL)
		}
		equal(t, "the text in JSON", jsonOutput[struct{ Text string }](n.cli("qr", l.Code, "--json")).Text, text)
	}
}

func TestQRCodesAsSVGDecodeToTheShortURL(t *testing.T) {
	t.Parallel()
	tab := openTab(t, "UTC")
	n := startNode(t)
	browser := n.setUpAdmin()
	for _, l := range qrLinks(n) {
		for source, svg := range map[string]string{
			"the API":         n.admin.get(linkPath(l.Code) + "/qr?format=svg&size=800").expect(200).body,
			"the link's page": browser.open("/-/links/" + url.PathEscape(l.Code)).follow("SVG").expectOK().body,
			"the command":     n.cli("qr", l.Code, "--format", "svg").expectSuccess(),
		} {
			equal(t, "the code from "+source, decodeQR(t, tab.renderSVG(svg)), l.ShortURL)
		}
	}
}
