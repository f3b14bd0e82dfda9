package cli

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"atajo/internal/core/errs"

	"github.com/alecthomas/kong"
)

// nameFlag rewords the refusal of one of the API's fields, such as expiresAt or
// rules[0].url, so that it names the command's flag for that field, if it has one.
func nameFlag(err error, flags []*kong.Flag) error {
	refusal, ok := errors.AsType[*errs.Error](err)
	if !ok || refusal.Field == "" {
		return err
	}
	field, _, _ := strings.Cut(refusal.Field, "[")
	at := slices.IndexFunc(flags, func(flag *kong.Flag) bool {
		return strings.EqualFold(field, cmp.Or(flag.Tag.Get("field"), strings.ReplaceAll(flag.Name, "-", "")))
	})
	if at < 0 {
		return err
	}
	reworded := *refusal
	reworded.Field = "--" + flags[at].Name + refusal.Field[len(field):]
	return errors.New(strings.Replace(err.Error(), refusal.Error(), reworded.Error(), 1))
}
