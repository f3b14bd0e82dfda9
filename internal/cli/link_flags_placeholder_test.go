package cli

import "testing"

func TestPlaceholderWithoutForwardPathGetsAWarning(t *testing.T) {
	n := newNode(t)
	const template = "https://bugs.example/?id={path}"
	created := n.run("shorten", template, "--alias", "bug")
	created.wantSuccess()
	wantContains(t, created.stderr, "only text", "/bug --forward-path")
	wantContains(t, n.run("links", "edit", "bug", "--url", template+"&a").stderr, "only text")

	for _, args := range [][]string{
		{"links", "edit", "bug", "--title", "Bugs"},
		{"shorten", template, "--forward-path"},
		{"shorten", template, "--no-forward-path"},
	} {
		wantEqual(t, "the warnings", n.run(args...).stderr, "")
	}
}
