package shlink

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/service/links"
)

// redirectRule is a rule in Shlink's JSON form. A visitor must meet all of its conditions.
type redirectRule struct {
	LongURL string `json:"longUrl"`
	// Priority counts from 1. Clients send it back, but as in Shlink only the order of the list matters.
	Priority   int         `json:"priority"`
	Conditions []condition `json:"conditions"`
}

func showRules(l *link.Link) object {
	shown := []redirectRule{}
	for i, r := range unfoldRules(l.Opts().Rules) {
		shown = append(shown, redirectRule{LongURL: r.url, Priority: i + 1, Conditions: r.conditions()})
	}
	return object{"defaultLongUrl": l.URL, "redirectRules": shown}
}

func (a *API) getRules(r *request, ref link.Ref) (any, error) {
	l, err := a.Links.Get(r.Context(), r.principal, ref)
	if err != nil {
		return nil, err
	}
	return showRules(l), nil
}

// setRules replaces a link's rules. It leaves a split as it is.
func (a *API) setRules(r *request, ref link.Ref) (any, error) {
	l, err := a.Links.Get(r.Context(), r.principal, ref)
	if err != nil {
		return nil, err
	}
	sent, err := readRules(r, l)
	if err != nil {
		return nil, err
	}

	// Several lists of Atajo's rules can look the same here. A client that changes nothing keeps the link's own.
	rules := l.Opts().Rules
	if !reflect.DeepEqual(sent, unfoldRules(rules)) {
		rules = foldRules(sent)
	}
	l, err = a.Links.Edit(r.Context(), r.principal, ref, links.Fields{OptionFields: links.OptionFields{Rules: &rules}})
	if err != nil {
		return nil, renameRuleField(err)
	}
	return showRules(l), nil
}

// readRules reads the body of a request to set the rules of a link.
func readRules(r *request, l *link.Link) ([]rule, error) {
	var body struct {
		RedirectRules []redirectRule `json:"redirectRules"`
		// DefaultLongURL lets a client send back the whole of what it has read.
		DefaultLongURL string `json:"defaultLongUrl"`
	}
	if err := httpx.ReadJSON(r.Request, &body); err != nil {
		return nil, err
	}
	if body.RedirectRules == nil {
		return nil, errs.Invalid("redirectRules", "is required; send [] to remove all rules")
	}
	if body.DefaultLongURL != "" && body.DefaultLongURL != l.URL {
		return nil, errs.Invalid("defaultLongUrl", "cannot be changed here; edit the longUrl of the short URL")
	}
	var rules []rule
	for i, sent := range body.RedirectRules {
		parsed, err := parseRule(fmt.Sprintf("redirectRules[%d].conditions", i), sent)
		if err != nil {
			return nil, err
		}
		rules = append(rules, parsed)
	}
	return rules, nil
}

// renameRuleField rewords an error of the service about a field such as rules[2].if.country. The client numbers its
// rules differently, so the result names only the kind of field. The message quotes the value.
func renameRuleField(err error) error {
	invalid, ok := errors.AsType[*errs.Error](err)
	if !ok || !strings.HasPrefix(invalid.Field, "rules") {
		return err
	}
	part := ""
	switch {
	case strings.HasSuffix(invalid.Field, ".url"):
		part = "longUrl: "
	case strings.HasSuffix(invalid.Field, ".country"):
		part = typeCountry + ": "
	case strings.HasSuffix(invalid.Field, ".language"):
		part = typeLanguage + ": "
	}
	renamed := *invalid
	renamed.Field = "redirectRules"
	renamed.Message = part + invalid.Message
	return &renamed
}
