// Package yourls serves the API of YOURLS, another URL shortener, at /yourls-api.php, so that its clients work with
// Atajo. It translates between that API and the services, which hold all rules and make all permission decisions.
//
// The API has one URL, and takes params from the query and from a form in the body. The parameter "action" selects an
// action, "signature" is the API key, and "format" selects the format in which the response is written. YOURLS calls
// the code of a link its keyword.
package yourls

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"atajo/internal/core/auth"
	"atajo/internal/http/httpx"
	"atajo/internal/http/reqlog"
	"atajo/internal/service"
)

// shortenAction is the name of the action that creates a link.
const shortenAction = "shorturl"

// Config is what the API needs.
type Config struct {
	*service.Services
}

// API is the handler of /yourls-api.php.
type API struct {
	Config
	actions map[string]action
}

// action serves a request that has been authenticated. It may return any error of a service.
type action func(context.Context, auth.Principal, params) (response, error)

// New returns the API with all its actions.
func New(config Config) *API {
	a := &API{Config: config}
	a.actions = map[string]action{
		shortenAction: a.shorten,
		"expand":      a.expand,
		"url-stats":   a.urlStats,
		"stats":       a.stats,
		"db-stats":    a.dbStats,
		"version":     version,
	}
	return a
}

// Actions returns the names of all actions, in order.
func (a *API) Actions() []string { return slices.Sorted(maps.Keys(a.actions)) }

// ServeHTTP implements http.Handler.
func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) { httpx.Serve(w, r, a.serve) }

func (a *API) serve(w http.ResponseWriter, r *http.Request) {
	// Both are read before any error is handled, so that the error is sent in the format that the client asked for.
	in, paramsErr := readParams(r)
	outputFormat, formatErr := formatOf(in)
	a.describe(reqlog.FromContext(r.Context()), in)

	var result response
	var err error
	switch {
	case r.Method != http.MethodGet && r.Method != http.MethodPost: // In particular, a HEAD must create nothing.
		w.Header().Set("Allow", "GET, POST")
		err = httpx.NewError(http.StatusMethodNotAllowed, "this API takes GET and POST")
	case paramsErr != nil:
		err = paramsErr
	case formatErr != nil:
		err = formatErr
	default:
		result, err = a.runAction(r, in)
	}

	if err != nil {
		result = failure(in["action"], httpx.HandleError(r.Context(), w.Header(), err))
	}
	outputFormat.write(w, result)
}

// describe names a request's action and link for the log.
func (a *API) describe(entry *reqlog.Entry, in params) {
	entry.SetRoute(reqlog.HandlerAPI, a.operationName(in["action"]), "/yourls-api.php")
	entry.Writes = in["action"] == shortenAction
	if entry.Writes {
		entry.Link.Code = in["keyword"]
	} else if in["shorturl"] != "" {
		entry.Link = a.parseRef(in["shorturl"])
	}
}

// operationName returns the name of an action in logs and metrics, which never hold text that the client chose.
func (a *API) operationName(actionName string) string {
	if a.actions[actionName] == nil {
		return "yourls unknown action"
	}
	return "yourls " + actionName
}

// runAction authenticates a request and runs its action. It checks the API key before the name of the action, because
// clients test a key by sending it without an action.
func (a *API) runAction(r *http.Request, in params) (response, error) {
	p, err := a.authenticate(r, in)
	if err != nil {
		return response{}, err
	}
	run, ok := a.actions[in["action"]]
	if !ok {
		return response{}, httpx.NewError(http.StatusBadRequest,
			"action must be shorturl, expand, url-stats, stats, db-stats or version")
	}
	return run(r.Context(), p, in)
}

// authenticate returns the principal of the API key in the parameter "signature" or in a header. It rejects a request
// without a key, unless that creates a link and the server runs with --anonymous. It also rejects the two other ways to
// authenticate to YOURLS, which are a time-limited signature and a password.
func (a *API) authenticate(r *http.Request, in params) (auth.Principal, error) {
	const advice = "send an Atajo API key as signature"
	if in["signature"] != "" && in["timestamp"] != "" {
		return auth.Principal{}, httpx.NewError(http.StatusUnauthorized,
			"Atajo keeps only a hash of each key, so it cannot check a timed signature; %s, without a timestamp",
			advice)
	}
	secret := cmp.Or(in["signature"], httpx.APIKey(r))
	if secret == "" && (in["username"] != "" || in["password"] != "") {
		return auth.Principal{}, httpx.NewError(http.StatusUnauthorized,
			"Atajo takes no username and password here; %s", advice)
	}

	p, err := httpx.Authenticate(r.Context(), a.Keys, r, auth.FrontEndYOURLS, secret)
	if err != nil || !p.Anonymous() {
		return p, err
	}
	if in["action"] == shortenAction && a.Links.AuthorizeCreate(p) == nil {
		return p, nil
	}
	return p, httpx.NewError(http.StatusUnauthorized, advice)
}
