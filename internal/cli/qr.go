package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"atajo/internal/qr"
)

type qrCommand struct {
	linkArg
	Output string `short:"o" placeholder:"FILE" help:"Write an image to this .png or .svg file."`
	Format string `enum:",png,svg" default:"" placeholder:"FORMAT" help:"png or svg. Without --output, the image goes to standard output."`
	Size   int    `default:"512" help:"The image's width in pixels."`
	directFlags
}

func (qrCommand) Help() string {
	return "Examples:\n\n  atajo qr sale\n  atajo qr sale -o sale.png --size 1024"
}

func (cmd *qrCommand) Run(ctx context.Context, c console) error {
	return cmd.with(ctx, c, func(s session) error {
		l, err := s.Manager.Link(ctx, s.caller, cmd.ref(s))
		if err != nil {
			return cmd.explain(err)
		}
		url := s.Manager.ShortURL(l)
		if cmd.Output == "" && cmd.Format == "" {
			code, err := qr.New(url)
			if err != nil {
				return err
			}
			return s.report(map[string]any{"shortUrl": url, "text": code.Text(false)}, "%s%s", code.Text(isTerminal(c.out)), url)
		}

		image, _, err := qr.Image(url, cmp.Or(cmd.Format, strings.ToLower(strings.TrimPrefix(filepath.Ext(cmd.Output), "."))), cmd.Size)
		if err != nil {
			return err
		}
		if cmd.Output == "" {
			_, err = c.out.Write(image)
			return err
		}
		if err := os.WriteFile(cmd.Output, image, 0o666); err != nil {
			return err
		}
		return s.report(map[string]any{"shortUrl": url, "file": cmd.Output}, "Wrote the code for %s to %s.", url, cmd.Output)
	})
}
