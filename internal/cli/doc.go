// Package cli is Atajo's command line. It parses flags and environment variables, calls package app or the services,
// and prints the result. It holds no business rules of its own.
//
// # Commands
//
// The command line is declared as a tree of structs for the kong parser, with the type commands at its root. Each
// top-level command has a file of its own. A struct's fields are the command's arguments, flags and subcommands, and
// kong calls these methods if they exist:
//
//   - Help returns the details that --help prints below the one-line summary.
//   - Validate checks the parsed flags. Its error is a usage error.
//   - Run runs the command. Kong fills in its parameters by their types, which may be the context, the console, the
//     *kong.Context and a pointer to the parent command.
//
// serve and worker keep running, and share processFlags. Most other commands embed databaseFlags, and work directly on
// the database, whether or not a server is running. With --json they print the same JSON as the API.
//
// # Flags
//
// Every flag can also be set with an environment variable, such as ATAJO_BASE_URL for --base-url. The names of both are
// public and must not change, so a field that is named differently from its flag has a name tag. Two tags are this
// package's own:
//
//   - helpkey refers to a help text in help.go, for one that is too long for a help tag.
//   - field names the API field that a flag sets, if the two names differ; see withFlagName.
package cli
