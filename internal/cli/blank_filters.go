package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// rejectBlankFilters rejects a filter whose flag or variable is given but blank, as when a script's own variable is not
// set. It would be ignored, and so select more links.
func rejectBlankFilters(parsed *kong.Context) error {
	for _, step := range parsed.Path {
		if step.Flag != nil && isFilter(step.Flag) && hasBlankValue(parsed.FlagValue(step.Flag)) {
			return newUsageError("--" + step.Flag.Name + ": has no value; give one, or leave the flag out")
		}
	}
	for _, flag := range parsed.Flags() {
		if !isFilter(flag) {
			continue
		}
		name := flag.Envs[0]
		if value, isSet := os.LookupEnv(name); isSet && hasBlankValue(value) {
			return newUsageError(name + ": has no value; give one, or unset the variable")
		}
	}
	return nil
}

func isFilter(flag *kong.Flag) bool {
	return len(flag.Envs) > 0 && strings.HasPrefix(flag.Envs[0], "ATAJO_ONLY_")
}

func hasBlankValue(value any) bool {
	isBlank := func(text string) bool { return strings.TrimSpace(text) == "" }
	switch value := value.(type) {
	case string:
		return isBlank(value)
	case []string:
		return slices.ContainsFunc(value, isBlank)
	default:
		return false
	}
}
