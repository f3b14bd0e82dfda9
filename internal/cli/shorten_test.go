package cli

import (
	"strings"
	"testing"
)

func TestReuseSaysWhichFlagsHadNoEffect(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	created := n.run("shorten", target, "--reuse", "--title", "Sale", "--tags", "a, b")
	wantEqual(t, "the note on a new link", created.stderr, "")
	shortURL := created.wantSuccess()

	for flags, unapplied := range map[string]string{
		"":                       "",
		"--title Sale --tags b":  "",
		"--title Other":          "--title",
		"--tags a,c":             "--tags",
		"--title Other --tags c": "--title and --tags",
	} {
		want := ""
		if unapplied != "" {
			want = "An existing link was reused as it is, so " + unapplied + " had no effect. " +
				"To change it, use: atajo links edit " + shortURL + "\n"
		}
		reused := n.run(append([]string{"shorten", target, "--reuse"}, strings.Fields(flags)...)...)
		wantEqual(t, "the note for "+flags, reused.stderr, want)
		wantEqual(t, "the output for "+flags, reused.wantSuccess(), shortURL)
	}
}
