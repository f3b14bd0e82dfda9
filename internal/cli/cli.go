package cli

import (
	"context"
	"io"
	"os"

	"github.com/alecthomas/kong"
)

// The exit codes of the program.
const (
	exitSuccess = 0
	exitFailure = 1 // The command ran and failed.
	exitUsage   = 2 // The command line or the environment is invalid.
)

// commands is the root of the command tree. --help lists the commands in this order.
type commands struct {
	Config configFlag `placeholder:"FILE" help:"A TOML file whose keys are the names of flags."`

	Serve   serveCommand   `cmd:"" help:"Run the server."`
	Shorten shortenCommand `cmd:"" help:"Make a short link, and print it."`
	Links   linksCommand   `cmd:"" help:"List, show and change links."`
	Tags    tagsCommand    `cmd:"" help:"List, rename, merge and delete tags."`
	Stats   statsCommand   `cmd:"" help:"Show the clicks of a link, or of all."`
	Clicks  clicksCommand  `cmd:"" help:"List, export and erase single clicks."`
	QR      qrCommand      `cmd:"" name:"qr" help:"Draw a link's QR code."`
	Domains domainsCommand `cmd:"" help:"Manage domains."`
	Misses  missesCommand  `cmd:"" help:"List the unknown codes that were asked for most."`
	Block   blockCommand   `cmd:"" help:"Manage blocked hosts, blocked URLs and blocklists."`
	Makers  makersCommand  `cmd:"" help:"List and stop the makers of anonymous links."`
	Reports reportsCommand `cmd:"" help:"Work through visitors' reports of abuse."`
	Users   usersCommand   `cmd:"" help:"Manage users."`
	Teams   teamsCommand   `cmd:"" help:"Manage teams and their members."`
	Keys    keysCommand    `cmd:"" help:"Manage API keys."`

	Webhooks webhooksCommand `cmd:"" help:"Send clicks and changes of links to other systems."`
	Shares   sharesCommand   `cmd:"" help:"Show a link's or a tag's statistics at a secret address."`

	Audit   auditCommand   `cmd:"" help:"Show who changed what, newest first."`
	Import  importCommand  `cmd:"" help:"Add the links of a file, such as another shortener's export."`
	Export  exportCommand  `cmd:"" help:"Print all links, as JSON Lines or CSV."`
	Backup  backupCommand  `cmd:"" help:"Copy a SQLite installation to a file."`
	Restore restoreCommand `cmd:"" help:"Put a SQLite backup in place."`
	Worker  workerCommand  `cmd:"" help:"Only record the clicks in Kafka."`
	Drain   drainCommand   `cmd:"" help:"Deliver the clicks that a stopped server has left in its spool."`
	Doctor  doctorCommand  `cmd:"" help:"Check a set-up, and say what to mend."`
	Migrate migrateCommand `cmd:"" help:"Only bring the database's schema up to date."`
	Copy    copyCommand    `cmd:"" help:"Move a SQLite installation to PostgreSQL."`
	Fork    forkCommand    `cmd:"" help:"Give a copy of a database an identity of its own."`
	Cache   cacheCommand   `cmd:"" help:"Manage the caches."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

// console holds a command's standard streams. Only results go to stdout, so that it can be piped to another program.
// Logs, progress, warnings and errors go to stderr.
type console struct {
	stdin  io.Reader
	stdout io.Writer
	stderr io.Writer
}

// Main runs the command that args names, and returns the exit code. args does not include the program's name. Ending
// ctx shuts a server down gracefully, and interrupts any other command.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	files := &settingsFiles{}
	err := run(ctx, args, files, console{stdin: stdin, stdout: stdout, stderr: stderr})
	if err != nil {
		printError(stderr, err, wantsJSONLog(args, files))
	}
	return exitCode(err)
}

// run parses the command line and runs the selected command.
func run(ctx context.Context, args []string, files *settingsFiles, c console) error {
	printedHelp := false
	parser := kong.Must(&commands{},
		kong.Name("atajo"),
		kong.Description("Atajo is a self-hosted URL shortener. Start with: atajo serve"),
		kong.DefaultEnvars("ATAJO"),
		kong.PostBuild(resolveHelpKeys),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.Writers(c.stdout, c.stderr),
		// Kong would call os.Exit after --help. With this it parses on instead, and may report a missing argument.
		kong.Exit(func(int) { printedHelp = true }),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(c, files),
		kong.Resolvers(files),
	)
	ignoreEmptyEnvVars(parser)

	parsed, err := parser.Parse(args)
	if printedHelp {
		return nil
	}
	if err != nil {
		return usageError{err}
	}
	if err := rejectMisspelledEnvVars(parsed, os.Environ()); err != nil {
		return usageError{err}
	}
	return withFlagName(parsed.Run(), parsed.Flags())
}
