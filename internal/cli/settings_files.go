package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A flag that is not on the command line takes its value from the first of these that has one:
//
//  1. its environment variable, which kong reads;
//  2. for a flag with the tag "secret", the file that the variable with the suffix _FILE names;
//  3. the file of --config, in which a secret's key may also have the suffix -file.

const (
	secretFileSuffix = "_FILE"
	// maxSettingsFileBytes limits a configuration file and a secret's file.
	maxSettingsFileBytes = 1 << 20
)

// configFlag is the path of a TOML file whose keys are the names of flags.
type configFlag string

// BeforeResolve is a hook of kong, which calls it once the flag and the variables have been read.
func (configFlag) BeforeResolve(parsed *kong.Context, trace *kong.Path, files *settingsFiles) error {
	path, _ := parsed.FlagValue(trace.Flag).(configFlag)
	if path == "" {
		return nil
	}
	if err := files.loadConfig(string(path), allFlags(parsed.Model)); err != nil {
		return fmt.Errorf("--config: %w", err)
	}
	return nil
}

// settingsFiles is a kong.Resolver for the values that come from files.
type settingsFiles struct {
	configPath string
	config     map[string]string // By the name of the environment variable that the key stands for.
}

// Validate is part of kong.Resolver. The keys have been checked by then.
func (*settingsFiles) Validate(*kong.Application) error { return nil }

// Resolve returns the value that a file gives a flag, or nil.
func (s *settingsFiles) Resolve(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	if len(flag.Envs) == 0 {
		return nil, nil
	}
	variable := flag.Envs[0]
	fileVariable := variable + secretFileSuffix
	if path := os.Getenv(fileVariable); path != "" && isSecret(flag) {
		if os.Getenv(variable) != "" {
			return nil, fmt.Errorf("both %s and %s are set; unset one", variable, fileVariable)
		}
		return readSecret(fileVariable, path)
	}
	if os.Getenv(variable) != "" {
		return nil, nil
	}

	value, hasValue := s.config[variable]
	path, hasPath := s.config[fileVariable]
	switch {
	case hasValue && hasPath:
		return nil, fmt.Errorf("%s has both %s and %s; remove one",
			s.configPath, configKey(variable), configKey(fileVariable))
	case hasPath:
		return readSecret(configKey(fileVariable), path)
	case hasValue:
		return value, nil
	default:
		return nil, nil
	}
}

func isSecret(flag *kong.Flag) bool { return flag.Tag.Has("secret") }

// configKey returns the key in a configuration file that stands for an environment variable.
func configKey(variable string) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(variable, envPrefix), "_", "-"))
}

// loadConfig reads a configuration file. It accepts the flags of every command, so that one file serves them all. Its
// errors never include a value, which may be a secret.
func (s *settingsFiles) loadConfig(path string, flags []*kong.Flag) error {
	text, err := readSettingsFile(path)
	if err != nil {
		return err
	}
	var document map[string]any
	if err := toml.Unmarshal([]byte(text), &document); err != nil {
		return describeTOMLError(path, err)
	}

	variables := slices.DeleteFunc(envVarNames(flags), func(name string) bool { return name == envPrefix+"CONFIG" })
	s.configPath = path
	s.config = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(document)) {
		value, ok := formatTOMLValue(document[key])
		if !ok {
			return fmt.Errorf("%s: %.80q is a table; write each setting at the top, under its flag's name", path, key)
		}
		variable := envPrefix + strings.ToUpper(strings.ReplaceAll(key, "-", "_"))
		if !slices.Contains(variables, variable) || key != configKey(variable) {
			if intended := suggestEnvVar(variable, variables); intended != "" {
				return fmt.Errorf("%s: %.80q is not a setting; did you mean %s?", path, key, configKey(intended))
			}
			return fmt.Errorf(`%s: %.80q is not a setting; "atajo serve --help" lists them`, path, key)
		}
		s.config[variable] = value
	}
	return nil
}

// describeTOMLError leaves out the parser's message for a mistake in the syntax, because that may quote a value.
func describeTOMLError(path string, err error) error {
	syntaxErr, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %w", path, err)
	}
	line, column := syntaxErr.Position()
	const mend = `write each setting once, as in cache-size = "256MiB"`
	return fmt.Errorf("%s is not valid TOML at line %d, column %d; %s", path, line, column, mend)
}

// formatTOMLValue returns a value as it would be written on the command line. ok is false for a table.
func formatTOMLValue(value any) (text string, ok bool) {
	switch value := value.(type) {
	case map[string]any:
		return "", false
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i], ok = formatTOMLValue(item)
			if !ok {
				return "", false
			}
		}
		return kong.JoinEscaped(items, ','), true
	default:
		return fmt.Sprint(value), true
	}
}

// readSecret returns the content of a secret's file without the line break at its end. source names the setting that
// gave the path.
func readSecret(source, path string) (string, error) {
	text, err := readSettingsFile(path)
	if err != nil {
		return "", fmt.Errorf("%s: %w", source, err)
	}
	secret := strings.TrimRight(text, "\r\n")
	switch {
	case secret == "":
		return "", fmt.Errorf("%s: %s is empty", source, path)
	case strings.ContainsAny(secret, "\r\n"):
		return "", fmt.Errorf("%s: %s has several lines; it must hold only the secret", source, path)
	default:
		return secret, nil
	}
}

// readSettingsFile returns the text of a small file, which is UTF-8 unless a byte-order mark says otherwise.
func readSettingsFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(encoding.UTF8Validator))
	text, err := io.ReadAll(io.LimitReader(decoded, maxSettingsFileBytes+1))
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return "", fmt.Errorf("%s is not valid UTF-8; save it in that encoding", path)
	case len(text) > maxSettingsFileBytes:
		return "", fmt.Errorf("%s is over 1 MiB; check that it is the right file", path)
	default:
		return string(text), err
	}
}
