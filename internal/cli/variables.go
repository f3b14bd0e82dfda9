package cli

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/alecthomas/kong"
)

const variablePrefix = "ATAJO_"

// skipEmptyVariables takes an empty variable for unset. As a value it would
// override a default, or clear a field in every edit.
func skipEmptyVariables(parser *kong.Kong) error {
	return kong.Visit(parser.Model, func(node kong.Visitable, next kong.Next) error {
		if flag, ok := node.(*kong.Flag); ok {
			flag.Tag.Envs = slices.DeleteFunc(slices.Clone(flag.Tag.Envs), func(name string) bool {
				value, set := os.LookupEnv(name)
				return set && value == ""
			})
		}
		return next(nil)
	})
}

// checkVariables refuses a variable that no command reads, but that is close to
// one that this command does. Ignoring a misspelled ATAJO_DATABASE, for example,
// would start an empty installation.
func checkVariables(command *kong.Context, environment []string) error {
	var own []string
	for _, flag := range command.Flags() {
		own = append(own, flag.Envs...)
	}
	known := allVariables(command.Model)
	for _, entry := range environment {
		name, value, _ := strings.Cut(entry, "=")
		if !strings.HasPrefix(strings.ToUpper(name), variablePrefix) || value == "" {
			continue
		}
		if slices.Contains(known, name) || isServiceLink(name, value) {
			continue
		}
		if meant := nearestVariable(name, own); meant != "" {
			return fmt.Errorf("%s is not a setting; rename it to %s if you mean that, or unset it", name, meant)
		}
	}
	return nil
}

func allVariables(model *kong.Application) (names []string) {
	_ = kong.Visit(model, func(node kong.Visitable, next kong.Next) error { // never fails
		if flag, ok := node.(*kong.Flag); ok {
			names = append(names, flag.Envs...)
		}
		return next(nil)
	})
	return names
}

// isServiceLink reports whether a variable is one of those that Kubernetes and
// Docker set for a service whose name begins with "atajo", such as atajo-redis.
func isServiceLink(name, value string) bool {
	names := regexp.MustCompile(`_(SERVICE_HOST$|SERVICE_PORT($|_)|PORT_\d+_(TCP|UDP|SCTP)($|_)|ENV_)`)
	portValues := regexp.MustCompile(`^(tcp|udp|sctp)://`)
	return names.MatchString(name) || (strings.HasSuffix(name, "_PORT") && portValues.MatchString(value))
}

// nearestVariable returns the candidate that name was probably meant to be, or "".
func nearestVariable(name string, candidates []string) (nearest string) {
	written := strings.TrimPrefix(strings.ToUpper(name), variablePrefix)
	// What other programs call the database.
	written = regexp.MustCompile(`^(DB|DSN|PG|POSTGRES|POSTGRESQL)(_URL|_URI|_DSN)?$`).ReplaceAllString(written, "DATABASE")

	least := 0
	for _, candidate := range candidates {
		setting := strings.TrimPrefix(candidate, variablePrefix)
		distance := levenshtein.ComputeDistance(written, setting)
		misspelled := distance <= (len(setting)+2)/4 || sameLetters(written, setting)
		wordAdded := strings.HasPrefix(written, setting+"_")
		wordLost := strings.HasPrefix(setting, written+"_")
		if (misspelled || wordAdded || wordLost) && (nearest == "" || distance < least) {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// sameLetters reports whether two names differ only in the order of their letters.
func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}
