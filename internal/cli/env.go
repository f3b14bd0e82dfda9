package cli

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/alecthomas/kong"
)

// envPrefix begins the name of every environment variable that sets a flag.
const envPrefix = "ATAJO_"

// ignoreEmptyEnvVars makes the parser treat an empty environment variable as unset. Otherwise its empty value would
// override a flag's default, or clear a field in every edit. The parser reads Flag.Tag.Envs, and Flag.Envs keeps
// every name.
func ignoreEmptyEnvVars(parser *kong.Kong) {
	isEmpty := func(name string) bool {
		value, isSet := os.LookupEnv(name)
		return isSet && value == ""
	}
	for _, flag := range allFlags(parser.Model) {
		flag.Tag.Envs = slices.DeleteFunc(slices.Clone(flag.Tag.Envs), isEmpty)
	}
}

// rejectMisspelledEnvVars returns an error for an environment variable that no command reads, but whose name is close
// to one that the parsed command does read. Ignoring a misspelled ATAJO_DATABASE, for example, would start an empty
// SQLite installation. environment has the form of os.Environ. The error never includes a value, which may be a secret.
func rejectMisspelledEnvVars(parsed *kong.Context, environment []string) error {
	ofThisCommand := envVarNames(parsed.Flags())
	ofAnyCommand := envVarNames(allFlags(parsed.Model))
	for _, entry := range environment {
		name, value, _ := strings.Cut(entry, "=")
		if !strings.HasPrefix(strings.ToUpper(name), envPrefix) || value == "" {
			continue
		}
		if slices.Contains(ofAnyCommand, name) || isServiceDiscoveryVar(name, value) {
			continue
		}
		if intended := suggestEnvVar(name, ofThisCommand); intended != "" {
			return fmt.Errorf("%s is not a setting; rename it to %s if you mean that, or unset it", name, intended)
		}
	}
	return nil
}

// allFlags returns the flags of every command.
func allFlags(model *kong.Application) []*kong.Flag {
	var flags []*kong.Flag
	// Visit returns only the errors of the visitor, which has none.
	_ = kong.Visit(model, func(node kong.Visitable, next kong.Next) error {
		if flag, ok := node.(*kong.Flag); ok {
			flags = append(flags, flag)
		}
		return next(nil)
	})
	return flags
}

func envVarNames(flags []*kong.Flag) []string {
	var names []string
	for _, flag := range flags {
		for _, name := range flag.Envs {
			names = append(names, name)
			if isSecret(flag) {
				names = append(names, name+secretFileSuffix)
			}
		}
	}
	return names
}

// isServiceDiscoveryVar reports whether a variable is one of those that Kubernetes and Docker set to announce a
// service. A service named atajo-redis, for example, gives every container ATAJO_REDIS_SERVICE_HOST.
func isServiceDiscoveryVar(name, value string) bool {
	serviceName := regexp.MustCompile(`_(SERVICE_HOST$|SERVICE_PORT($|_)|PORT_\d+_(TCP|UDP|SCTP)($|_)|ENV_)`)
	if serviceName.MatchString(name) {
		return true
	}
	// A person might also set a variable that ends in _PORT, but to a number and not to a URL.
	portURL := regexp.MustCompile(`^(tcp|udp|sctp)://`)
	return strings.HasSuffix(name, "_PORT") && portURL.MatchString(value)
}

// suggestEnvVar returns the candidate that name was most likely meant to be, or "" if none is similar.
func suggestEnvVar(name string, candidates []string) string {
	written := strings.TrimPrefix(strings.ToUpper(name), envPrefix)
	// These are the names that other programs give to the database setting.
	if regexp.MustCompile(`^(DB|DSN|PG|POSTGRES|POSTGRESQL)(_URL|_URI|_DSN)?$`).MatchString(written) {
		written = "DATABASE"
	}

	best := ""
	bestRank := math.MaxInt
	for _, candidate := range candidates {
		rank, isSimilar := rankSimilarity(written, strings.TrimPrefix(candidate, envPrefix))
		if isSimilar && rank < bestRank {
			best = candidate
			bestRank = rank
		}
	}
	return best
}

// rankSimilarity reports whether one name may have been meant as another. The lower the rank, the likelier that is.
func rankSimilarity(written, setting string) (rank int, isSimilar bool) {
	const distantRank = 1000 // above any distance between two names
	distance := levenshtein.ComputeDistance(written, setting)
	maxTypos := (len(setting) + 2) / 4 // About one in every four letters.
	switch {
	case distance <= 1 || isAnagram(written, setting):
		return 0, true
	case strings.HasPrefix(written, setting+"_"):
		// REDIS_URL means REDIS, although it is closer to REDIS_CERT.
		return distance, true
	default:
		return distantRank + distance, distance <= maxTypos || strings.HasPrefix(setting, written+"_")
	}
}

// isAnagram reports whether two names differ only in the order of their letters.
func isAnagram(a, b string) bool {
	sortedLetters := func(name string) []byte { return slices.Sorted(slices.Values([]byte(name))) }
	return slices.Equal(sortedLetters(a), sortedLetters(b))
}
