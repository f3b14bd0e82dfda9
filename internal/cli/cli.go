// Package cli is the command line: its commands, flags and output.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"regexp"
	"strings"

	"github.com/alecthomas/kong"
)

// Exit codes.
const (
	exitFailed = 1
	exitUsage  = 2
)

type commands struct {
	Serve   serveCommand   `cmd:"" help:"Run the server."`
	Shorten shortenCommand `cmd:"" help:"Make a short link, and print it."`
	Links   linksCommand   `cmd:"" help:"List, show and change links."`
	Stats   statsCommand   `cmd:"" help:"Show the clicks of a link, or of all."`
	QR      qrCommand      `cmd:"" name:"qr" help:"Draw a link's QR code."`
	Domains domainsCommand `cmd:"" help:"Manage domains."`
	Block   blockCommand   `cmd:"" help:"Manage blocked hosts."`
	Users   usersCommand   `cmd:"" help:"Manage users."`
	Keys    keysCommand    `cmd:"" help:"Manage API keys."`
	Import  importCommand  `cmd:"" help:"Add the links of a file, such as another shortener's export."`
	Export  exportCommand  `cmd:"" help:"Print all links, as JSON Lines or CSV."`
	Backup  backupCommand  `cmd:"" help:"Copy a SQLite installation to a file."`
	Restore restoreCommand `cmd:"" help:"Put a SQLite backup in place."`
	Worker  workerCommand  `cmd:"" help:"Only record the clicks in Kafka."`
	Copy    copyCommand    `cmd:"" help:"Move a SQLite installation to PostgreSQL."`
	Fork    forkCommand    `cmd:"" help:"Give a copy of a database an identity of its own."`
	Cache   cacheCommand   `cmd:"" help:"Manage the caches."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

// usageError is a mistake in the command line that the parser cannot see.
type usageError struct{ error }

// console is where a command writes: results to out, and all else to log.
type console struct {
	out, log io.Writer
}

// Main runs one command, and returns its exit code.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	helped := false
	parser := kong.Must(&commands{},
		kong.Name("atajo"),
		kong.Description("Atajo is a self-hosted URL shortener. Start with: atajo serve"),
		kong.DefaultEnvars("ATAJO"),
		kong.PostBuild(skipEmptyVariables),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.Writers(stdout, stderr),
		kong.Exit(func(int) { helped = true }),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(console{out: stdout, log: stderr}),
	)
	if len(args) == 0 {
		args = []string{"--help"}
	}

	command, err := parser.Parse(args)
	if helped {
		return 0
	}
	exit := exitUsage
	if err == nil {
		err = checkVariables(command, os.Environ())
	}
	if err == nil {
		exit, err = exitFailed, nameFlag(command.Run(), command.Flags())
	}
	if _, mistake := errors.AsType[usageError](err); mistake {
		exit = exitUsage
	}
	if err == nil {
		return 0
	}

	// The parser repeats the value of a bad variable, which may be a secret.
	message := regexp.MustCompile(`(?s)(\(from envar \w+)=.*`).ReplaceAllString(err.Error(), "$1)")
	message = strings.Join(strings.Fields(message), " ")
	if asksForJSONLog(args) {
		slog.New(slog.NewJSONHandler(stderr, nil)).Error(message)
	} else {
		fmt.Fprintln(stderr, "atajo:", message)
	}
	return exit
}

// asksForJSONLog reads --log-format without the parser, whose own errors must
// have that format too.
func asksForJSONLog(args []string) bool {
	if args[0] != "serve" && args[0] != "worker" {
		return false
	}
	format := os.Getenv("ATAJO_LOG_FORMAT")
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, "--log-format="); ok {
			format = value
		} else if arg == "--log-format" && i+1 < len(args) {
			format = args[i+1]
		}
	}
	return format == "json"
}
