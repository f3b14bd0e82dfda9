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

// scan returns what an independent decoder reads in a PNG.
func scan(t *testing.T, picture string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "code.png")
	must(t, os.WriteFile(path, []byte(picture), 0o600))
	text, err := exec.Command(servers.Program(t, "zbarimg"), "--quiet", "--raw", "-Sdisable", "-Sqrcode.enable", path).Output()
	must(t, err)
	return strings.TrimSpace(string(text))
}

// paintText returns a PNG of block characters, as a light terminal shows them.
func paintText(t *testing.T, text string) string {
	const module = 4
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	picture := image.NewGray(image.Rect(0, 0, len([]rune(lines[0]))*module, len(lines)*2*module))
	for y := range picture.Rect.Dy() {
		line, ink := []rune(lines[y/module/2]), []string{"▀█", "▄█"}[y/module%2]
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

// paintSVG returns a PNG of an SVG on a dark page.
func (b tab) paintSVG(svg string) string {
	b.t.Helper()
	b.open("data:text/html," + url.PathEscape(`<body bgcolor=black><img src="data:image/svg+xml;base64,`+base64.StdEncoding.EncodeToString([]byte(svg))+`">`))
	return string(within(b, chromedp.CaptureScreenshot()))
}

// qrLinks returns a link with a short URL, and one with about the longest.
func qrLinks(n *node) []link {
	return []link{n.admin.create(nil), n.admin.create(object{"alias": "Café/" + strings.Repeat("日本🎉", 41)})}
}

func TestQRCodesAsPNGAndTextDecodeToTheShortURL(t *testing.T) {
	t.Parallel()
	n := start(t)
	s := n.firstAdmin()
	for _, l := range qrLinks(n) {
		file := filepath.Join(t.TempDir(), "code.PNG")
		n.cli("qr", l.Code, "-o", file).succeeds()
		text, _, _ := strings.Cut(n.cli("qr", l.Code).stdout.String(), l.ShortURL)
		for source, picture := range map[string]string{
			"the API":         n.admin.get(linkPath(l.Code) + "/qr").is(200).body,
			"the link's page": s.open("/-/links/" + url.PathEscape(l.Code)).follow("PNG").ok().body,
			"the list":        s.open("/-/").row(l.Code).follow("Save the QR code").ok().body,
			"a file":          readFile(t, file),
			"standard output": n.cli("qr", l.ShortURL, "--format", "png", "--size", "777").stdout.String(),
			"the terminal":    paintText(t, text),
		} {
			equal(t, "the code from "+source, scan(t, picture), l.ShortURL)
		}
		equal(t, "the text in JSON", printed[struct{ Text string }](n.cli("qr", l.Code, "--json")).Text, text)
	}
}

func TestQRCodesAsSVGDecodeToTheShortURL(t *testing.T) {
	t.Parallel()
	b, n := openTab(t, "UTC"), start(t)
	s := n.firstAdmin()
	for _, l := range qrLinks(n) {
		for source, svg := range map[string]string{
			"the API":         n.admin.get(linkPath(l.Code) + "/qr?format=svg&size=800").is(200).body,
			"the link's page": s.open("/-/links/" + url.PathEscape(l.Code)).follow("SVG").ok().body,
			"the command":     n.cli("qr", l.Code, "--format", "svg").succeeds(),
		} {
			equal(t, "the code from "+source, scan(t, b.paintSVG(svg)), l.ShortURL)
		}
	}
}

func TestQRCodeHasTheSizeThatWasAskedFor(t *testing.T) {
	t.Parallel()
	n := start(t)
	links := qrLinks(n)
	short, long := linkPath(links[0].Code)+"/qr", linkPath(links[1].Code)+"/qr"
	r := n.admin.get(short + "?size=333").is(200)
	equal(t, "the type", r.header.Get("Content-Type"), "image/png")
	picture, err := png.DecodeConfig(strings.NewReader(r.body))
	must(t, err)
	equal(t, "the size", []int{picture.Width, picture.Height}, []int{333, 333})

	n.admin.get(short+"?size=100000").isProblem(422, "size")
	n.admin.get(short+"?format=gif").isProblem(422, "format")
	n.admin.get(long+"?size=64").isProblem(422, "size", "or more")
	n.member("ana").get(short).isProblem(404)
}
