package link

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"atajo/internal/core/errs"
)

// MaxAssociationBytes is the size limit of a domain's association file, without its white space. It is the most that
// iOS reads.
const MaxAssociationBytes = 128 << 10

// CleanAppleAppSiteAssociation checks the JSON of an apple-app-site-association file, and returns it in compact form.
// It returns "" for blank text and for null. Unknown keys pass, because Apple adds services.
func CleanAppleAppSiteAssociation(text string) (string, error) {
	const field = "appleAppSiteAssociation"
	compact, value, err := parseAssociation(field, text)
	if err != nil || value == nil {
		return "", err
	}
	services, ok := value.(map[string]any)
	if !ok {
		return "", errs.Invalid(field, `must be a JSON object, such as {"applinks": {"details": [...]}}`)
	}
	for _, name := range []string{"applinks", "webcredentials", "appclips", "activitycontinuation"} {
		if service, found := services[name]; found && !isA[map[string]any](service) {
			return "", errs.Invalid(field, "its %q must be a JSON object", name)
		}
	}
	return compact, nil
}

// CleanAssetLinks is CleanAppleAppSiteAssociation for an assetlinks.json file, which is a list of statements.
func CleanAssetLinks(text string) (string, error) {
	const field = "assetLinks"
	compact, value, err := parseAssociation(field, text)
	if err != nil || value == nil {
		return "", err
	}
	statements, ok := value.([]any)
	if !ok {
		return "", errs.Invalid(field, `must be a JSON array, such as [{"relation": [...], "target": {...}}]`)
	}
	for i, item := range statements {
		statement, _ := item.(map[string]any)
		isRelation := isA[[]any](statement["relation"]) && isA[map[string]any](statement["target"])
		if !isRelation && !isA[string](statement["include"]) {
			return "", errs.Invalid(field,
				`its statement %d needs the array "relation" and the object "target", or else "include"`, i+1)
		}
	}
	return compact, nil
}

// parseAssociation returns JSON text in compact form, and its value. The value is nil for blank text.
func parseAssociation(field, text string) (compact string, value any, err error) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))
	if text == "" {
		return "", nil, nil
	}
	if !utf8.ValidString(text) {
		return "", nil, errs.Invalid(field, "is not valid UTF-8; give the JSON itself, unsigned and in UTF-8")
	}
	var buffer bytes.Buffer
	if err := json.Compact(&buffer, []byte(text)); err != nil {
		return "", nil, errs.Invalid(field, "is not valid JSON: %v", err)
	}
	if buffer.Len() > MaxAssociationBytes {
		return "", nil, errs.Invalid(field, "is %d bytes long without white space; shorten it to %d",
			buffer.Len(), MaxAssociationBytes)
	}
	if err := json.Unmarshal(buffer.Bytes(), &value); err != nil {
		return "", nil, errs.Invalid(field, "is not valid JSON: %v", err)
	}
	return buffer.String(), value, nil
}

func isA[T any](value any) bool {
	_, ok := value.(T)
	return ok
}
