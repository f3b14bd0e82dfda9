package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"atajo/internal/core/errs"
)

// usageError marks a mistake in the command line or the environment, for which the exit code is exitUsage.
type usageError struct{ error }

func newUsageError(message string) error { return usageError{errors.New(message)} }

func exitCode(err error) int {
	if err == nil {
		return exitSuccess
	}
	if _, ok := errors.AsType[usageError](err); ok {
		return exitUsage
	}
	return exitFailure
}

// printError writes the error that ended a command as a single line, which is a log record if asJSON is true.
func printError(w io.Writer, err error, asJSON bool) {
	// Kong's error for an invalid environment variable ends with its value, which may be a secret.
	envValue := regexp.MustCompile(`(?s)(\(from envar \w+)=.*`)
	message := collapseSpace(envValue.ReplaceAllString(err.Error(), "$1)"))
	if asJSON {
		slog.New(slog.NewJSONHandler(w, nil)).Error(message)
		return
	}
	fmt.Fprintln(w, "atajo:", message)
}

// wantsJSONLog reports whether the command line, the environment or --config sets --log-format to json. It does not
// use the parser, because the parser's own errors must be in that format too. args must not be empty.
func wantsJSONLog(args []string, files *settingsFiles) bool {
	if args[0] != "serve" && args[0] != "worker" {
		return false
	}
	format := cmp.Or(os.Getenv("ATAJO_LOG_FORMAT"), files.config["ATAJO_LOG_FORMAT"])
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, "--log-format="); ok {
			format = value
		} else if arg == "--log-format" && i+1 < len(args) {
			format = args[i+1]
		}
	}
	return format == "json"
}

// withFlagName rewords a service's validation error so that it names a flag instead of an API field. For example,
// expiresAt becomes --expires, and rules[0].url becomes --rules[0].url. Any other error is returned unchanged, as is
// one about a field that none of the flags sets.
func withFlagName(err error, flags []*kong.Flag) error {
	fieldErr, ok := errors.AsType[*errs.Error](err)
	if !ok || fieldErr.Field == "" {
		return err
	}
	field, _, _ := strings.Cut(fieldErr.Field, "[")
	i := slices.IndexFunc(flags, func(flag *kong.Flag) bool { return setsField(flag, field) })
	if i < 0 {
		return err
	}
	reworded := *fieldErr
	reworded.Field = "--" + flags[i].Name + strings.TrimPrefix(fieldErr.Field, field)
	// err may wrap fieldErr in further text, which is kept.
	return errors.New(strings.Replace(err.Error(), fieldErr.Error(), reworded.Error(), 1))
}

// setsField reports whether a flag sets an API field. That is the field in the flag's field tag, or else the one with
// the flag's name in camel case, such as maxClicks for --max-clicks.
func setsField(flag *kong.Flag, field string) bool {
	return strings.EqualFold(field, cmp.Or(flag.Tag.Get("field"), strings.ReplaceAll(flag.Name, "-", "")))
}
