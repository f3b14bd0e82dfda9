package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"atajo/internal/lib/qr"
)

type qrCommand struct {
	linkArg
	Output string `short:"o" placeholder:"FILE" help:"Write an image to this .png or .svg file."`
	Format string `enum:",png,svg" default:"" placeholder:"FORMAT" helpkey:"qr --format"`
	Size   int    `default:"512" help:"The image's width in pixels."`
	databaseFlags
}

func (qrCommand) Help() string {
	return examples("atajo qr sale", "atajo qr sale -o sale.png --size 1024")
}

func (cmd *qrCommand) Run(ctx context.Context, c console) error {
	format := cmd.imageFormat()
	if cmd.Output != "" && format != "png" && format != "svg" {
		return newUsageError("--output: must end in .png or .svg, unless --format says which it is")
	}
	if cmd.Output == "" && format != "" && cmd.JSON {
		return newUsageError("--json: an image is no JSON; write it to a file with --output")
	}
	return cmd.withServices(ctx, c, func(env commandEnv) error {
		l, err := cmd.getLink(ctx, env)
		if err != nil {
			return err
		}
		shortURL := env.Domains.ShortURL(l)
		if format == "" {
			return printQRText(env.printer, shortURL)
		}
		return cmd.writeImage(env.printer, shortURL, format)
	})
}

// imageFormat returns the format that --format or the extension of --output asks for, or "" for text.
func (cmd *qrCommand) imageFormat() string {
	if cmd.Format != "" {
		return cmd.Format
	}
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(cmd.Output), "."))
}

// writeImage writes the QR code to the file in --output, or else to standard output.
func (cmd *qrCommand) writeImage(p printer, shortURL, format string) error {
	image, _, err := qr.Image(shortURL, format, cmd.Size)
	if err != nil {
		return err
	}
	if cmd.Output == "" {
		_, err := p.stdout.Write(image)
		return err
	}
	if err := os.WriteFile(cmd.Output, image, 0o666); err != nil {
		return err
	}
	return p.printResult(jsonObject{"shortUrl": shortURL, "file": cmd.Output},
		"Wrote the code for %s to %s.", shortURL, cmd.Output)
}

// printQRText draws the QR code with block characters.
func printQRText(p printer, shortURL string) error {
	code, err := qr.New(shortURL)
	if err != nil {
		return err
	}
	return p.printResult(jsonObject{"shortUrl": shortURL, "text": code.Text(false)},
		"%s%s", code.Text(isTerminal(p.stdout)), shortURL)
}
