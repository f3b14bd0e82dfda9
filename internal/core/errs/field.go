package errs

import "errors"

// WithField returns a copy of an Error about a field, which names another field. It returns any other err unchanged.
func WithField(field string, err error) error {
	return renameField(err, func(string) string { return field })
}

// WithFieldPrefix is WithField for a field that lies within an object, such as "set.".
func WithFieldPrefix(prefix string, err error) error {
	return renameField(err, func(field string) string { return prefix + field })
}

func renameField(err error, rename func(string) string) error {
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Field == "" {
		return err
	}
	renamed := *e
	renamed.Field = rename(e.Field)
	return &renamed
}
