// Package yourls speaks YOURLS's API at /yourls-api.php, so that its clients
// work with Atajo. It translates, and holds no rules.
package yourls

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/http/httpx"
	"atajo/internal/service"
)

// Config is what the API needs.
type Config struct {
	*service.Services
	Log     *slog.Logger
	Latency *httpx.Latency
}

// API is the handler of /yourls-api.php.
type API struct {
	Config
	actions map[string]action
}

// action answers a known caller. It may return any error from manage.
type action func(context.Context, auth.Principal, params) (answer, error)

// New returns the API with all its actions.
func New(config Config) *API {
	a := &API{Config: config}
	a.actions = map[string]action{
		"shorturl": a.shorten, "expand": a.expand, "url-stats": a.linkStats, "stats": a.stats, "db-stats": a.totals, "version": tellVersion,
	}
	return a
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) { httpx.Serve(w, r, a.serve) }

func (a *API) serve(w http.ResponseWriter, r *http.Request) {
	begun := time.Now()
	p, err := readParams(r)
	f, formatErr := formatOf(p)
	if r.Method != http.MethodGet && r.Method != http.MethodPost { // a HEAD must create nothing
		w.Header().Set("Allow", "GET, POST")
		err = httpx.NewError(http.StatusMethodNotAllowed, "this API takes GET and POST")
	}
	var reply answer
	if err = cmp.Or(err, formatErr); err == nil {
		reply, err = a.act(r, p)
	}
	name := p["action"]
	if a.actions[name] == nil {
		name = "unknown action" // the caller's own words stay out of the log and the metrics
	}
	if err != nil {
		reply = failure(name, httpx.HandleError(a.Log, w.Header(), "yourls "+name, err))
	}
	f.write(w, reply)
	a.Latency.Observe("yourls "+name, cmp.Or(reply.status, http.StatusOK), begun)
}

// act checks the key before the action, since clients test a key by sending nothing else.
func (a *API) act(r *http.Request, p params) (answer, error) {
	c, err := a.caller(r, p)
	if err != nil {
		return answer{}, err
	}
	run := a.actions[p["action"]]
	if run == nil {
		return answer{}, httpx.NewError(http.StatusBadRequest, "action must be shorturl, expand, url-stats, stats, db-stats or version")
	}
	return run(r.Context(), c, p)
}

func (a *API) caller(r *http.Request, p params) (auth.Principal, error) {
	const mend = "send an Atajo API key as signature"
	secret := cmp.Or(p["signature"], httpx.APIKey(r))
	switch {
	case p["signature"] != "" && p["timestamp"] != "":
		return auth.Principal{}, httpx.NewError(http.StatusUnauthorized, "Atajo keeps only a hash of each key, so it cannot check a timed signature; %s, without a timestamp", mend)
	case secret == "" && p["username"]+p["password"] != "":
		return auth.Principal{}, httpx.NewError(http.StatusUnauthorized, "Atajo takes no username and password here; %s", mend)
	}
	c, err := httpx.Authenticate(r.Context(), a.Keys, r, secret)
	if err == nil && c.Anonymous() && (p["action"] != "shorturl" || a.Links.AuthorizeCreate(c) != nil) {
		err = httpx.NewError(http.StatusUnauthorized, mend)
	}
	return c, err
}

// failure returns a refusal in YOURLS's form. Clients look for different fields
// of it, so it has them all.
func failure(action string, r httpx.HTTPError) answer {
	status, code, message := r.Status, "error:request", r.Error()
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		status, code = http.StatusForbidden, "error:auth"
	case status == http.StatusNotFound: // clients compare this message
		code, message = "error:notfound", "Error: short URL not found"
	case status == http.StatusTooManyRequests:
		code = "error:flood"
	case status >= http.StatusInternalServerError:
		code = "error:db"
	case r.Field == "url":
		code = "error:nourl"
	case r.Field == "alias":
		code, message = "error:keyword", "keyword: "+r.Message
	}
	if status == http.StatusUnprocessableEntity || status == http.StatusConflict {
		status = http.StatusBadRequest
	}

	reply := answer{status: status, simple: message, fields: fields{
		{"status", "fail"}, {"code", code}, {"message", message}, {"errorCode", strconv.Itoa(status)}, {"statusCode", strconv.Itoa(status)},
	}}
	if action == "shorturl" && status != http.StatusForbidden {
		reply.simple = "" // as in YOURLS, whose clients take any text for the short URL
	}
	return reply
}
