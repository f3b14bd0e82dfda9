package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"atajo/internal/lib/qr"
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
	format := cmp.Or(cmd.Format, strings.ToLower(strings.TrimPrefix(filepath.Ext(cmd.Output), ".")))
	if cmd.Output != "" && format != "png" && format != "svg" {
		return usageError{errors.New("--output: must end in .png or .svg, unless --format says which it is")}
	}
	if cmd.Output == "" && format != "" && cmd.JSON {
		return usageError{errors.New("--json: an image is no JSON; write it to a file with --output")}
	}
	return cmd.with(ctx, c, func(s session) error {
		l, err := s.Links.Get(ctx, s.caller, cmd.ref(s))
		if err != nil {
			return cmd.explain(err)
		}
		url := s.Domains.ShortURL(l)
		if format == "" {
			code, err := qr.New(url)
			if err != nil {
				return err
			}
			return s.report(map[string]any{"shortUrl": url, "text": code.Text(false)}, "%s%s", code.Text(isTerminal(c.out)), url)
		}

		image, _, err := qr.Image(url, format, cmd.Size)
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
