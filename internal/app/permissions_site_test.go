package app

import (
	"database/sql"
	"encoding/hex"
	"fmt"
	"io"
	"mime/multipart"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/service/accounts"
	"atajo/internal/service/domains"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

// Everything that an outsider must not learn is a word that begins with hidden.
const (
	hidden         = "hidden"
	hiddenTeam     = hidden + "team"
	hiddenTarget   = hidden + "target"
	hiddenTag      = hidden + "tag"
	hiddenReferrer = hidden + "referrer"
	hiddenKeyName  = hidden + "keyname"
)

// permissionSite has a team with a member in each role, and an outsider who manages another team. It makes what a
// request needs on demand, so that each request finds it untouched:
//
//	{team}       the team
//	{code}       a link of the team in its second version, with a tag and a click
//	{id}         a key of the team
//	{webhook}    a webhook of the team
//	{share}      a share of the team
//	{maker}      the maker of an anonymous link; {stoppedMaker} is one that is refused
//	{report}     an open report of a link
//	{user}       one more editor in the team
//	{emptyTeam}  a team with the same members and no links
//	{domain}     a domain without links; the certificate of {failedDomain} could not be ordered
//	{host}       a blocked host
//	{blockedURL} the ID of a blocked URL
//	{blocklist}  a blocklist
//	{new}        a name that nothing has
type permissionSite struct {
	*servicetest.Site
	t       *testing.T
	handler *appHandler
	raw     *sql.DB

	team     auth.Account
	people   map[standing]auth.Principal
	keys     map[standing]string
	sessions map[standing]string

	names  placeholders
	serial int // makes each new name unique
}

// placeholders holds the name that each placeholder stands for.
type placeholders map[string]string

func (names placeholders) fill(text string) string {
	for placeholder, name := range names {
		text = strings.ReplaceAll(text, placeholder, name)
	}
	return text
}

func newPermissionSite(t *testing.T) *permissionSite {
	path := filepath.Join(t.TempDir(), "atajo.db")
	site := servicetest.On(t, dbtest.OpenFile(t, path))
	raw, err := sql.Open("sqlite", path)
	servicetest.Check(t, err)
	t.Cleanup(func() { _ = raw.Close() })

	s := &permissionSite{
		Site:     site,
		t:        t,
		handler:  newAppHandler(ServerConfig{}, site.Services),
		raw:      raw,
		people:   map[standing]auth.Principal{admin: site.Admin},
		keys:     map[standing]string{},
		sessions: map[standing]string{},
		names:    placeholders{"{team}": hiddenTeam},
	}
	s.people[outsider] = s.Join(s.AddMember("outsider"), s.AddTeam("others"), auth.TeamManager)
	for who := viewer; who <= manager; who++ {
		s.people[who] = s.AddMember(hidden + who.String())
	}
	s.team = s.addTeamWithMembers(hiddenTeam)
	for who, p := range s.people {
		s.keys[who] = s.AddKey(p, p.Scope)
	}
	return s
}

func (s *permissionSite) addTeamWithMembers(name string) auth.Account {
	team := s.AddTeam(name)
	for who := viewer; who <= manager; who++ {
		s.people[who] = s.Join(s.people[who], team, auth.TeamRole(who.String()))
	}
	return team
}

// provide makes sure that the team has a link, and that everything that a request names exists.
func (s *permissionSite) provide(request probeRequest) placeholders {
	names := placeholders{}
	for _, placeholder := range append(request.placeholders(), "{code}") {
		if s.names[placeholder] == "" {
			s.serial++
			s.names[placeholder] = s.create(placeholder)
		}
		names[placeholder] = s.names[placeholder]
	}
	return names
}

// discard forgets what a request may have changed. It deletes the link if that is still there, so that a lock on it
// cannot affect a later request.
func (s *permissionSite) discard(request probeRequest) {
	stale := request.placeholders()
	if strings.HasSuffix(request.path, "/transfer") {
		stale = append(stale, "{code}", "{share}")
	}
	if slices.Contains(stale, "{code}") {
		_ = s.Links.Delete(s.t.Context(), s.Admin, link.Ref{Code: s.names["{code}"]})
	}
	if strings.Contains(request.path, "/webhooks") { // An owner may have only a few.
		_, err := s.raw.ExecContext(s.t.Context(), `DELETE FROM webhooks`)
		servicetest.Check(s.t, err)
		stale = append(stale, "{webhook}")
	}
	for _, placeholder := range stale {
		delete(s.names, placeholder)
	}
	s.names["{team}"] = hiddenTeam
}

// create makes what a placeholder stands for, and returns its name.
func (s *permissionSite) create(placeholder string) string {
	ctx := s.t.Context()
	name := fmt.Sprint(hidden, strings.ToLower(strings.Trim(placeholder, "{}")), s.serial)
	var err error
	switch placeholder {
	case "{code}":
		s.addTeamLink(name)
	case "{id}":
		var key auth.Key
		key, _, err = s.Keys.Create(ctx, s.Admin, accounts.KeyRequest{Team: hiddenTeam, Name: hiddenKeyName})
		name = fmt.Sprint(key.ID)
	case "{webhook}":
		name = fmt.Sprint(s.AddWebhook(s.Admin, hiddenTeam).ID)
	case "{share}":
		s.AddLink(s.Admin, name, links.Fields{Owner: new(hiddenTeam)})
		name = fmt.Sprint(s.AddShare(s.Admin, name).ID)
	case "{maker}":
		name = s.AddMaker()
	case "{stoppedMaker}":
		name = s.AddMaker()
		_, err = s.Makers.Stop(ctx, s.Admin, name)
	case "{report}":
		s.AddLink(s.Admin, name, links.Fields{URL: new("https://example.com/" + hiddenTarget + "/" + name)})
		name = fmt.Sprint(s.AddReport(name).ID)
	case "{user}":
		s.Join(s.AddMember(name), s.team, auth.TeamEditor)
	case "{emptyTeam}":
		s.addTeamWithMembers(name)
	case "{domain}":
		name = fmt.Sprintf("short%d.example", s.serial)
		_, err = s.Domains.Create(ctx, s.Admin, name, domains.Fields{})
	case "{failedDomain}":
		name = fmt.Sprintf("failed%d.example", s.serial)
		_, err = s.Domains.Create(ctx, s.Admin, name, domains.Fields{})
		servicetest.FailCertificate(s.t, s.DB, name, "no such name")
	case "{host}":
		name = fmt.Sprintf("spam%d.example", s.serial)
		_, err = s.Blocks.Add(ctx, s.Admin, name)
	case "{blockedURL}":
		var blocked sqldb.BlockedURL
		blocked, err = s.Blocks.AddURL(ctx, s.Admin, "https://forms.example/"+name)
		name = fmt.Sprint(blocked.ID)
	case "{blocklist}":
		_, err = s.Blocks.LoadList(ctx, s.Admin, name, strings.NewReader("spam.example\n"), false)
	case "{new}":
		name = fmt.Sprint("new", s.serial)
	default:
		s.t.Fatalf("%s is no placeholder", placeholder)
	}
	servicetest.Check(s.t, err)
	return name
}

func (s *permissionSite) addTeamLink(code string) {
	author := s.people[editor]
	s.AddLink(author, code, links.Fields{
		URL:   new("https://" + hiddenTarget + ".example/"),
		Tags:  &[]string{hiddenTag},
		Owner: new(hiddenTeam),
	})
	l, err := s.Links.Edit(s.t.Context(), author, link.Ref{Code: code}, links.Fields{Title: new(hidden + "title")})
	servicetest.Check(s.t, err)
	dbtest.Record(s.t, s.DB, []click.Click{{Route: &l.Route, At: time.Now().Unix(), Referrer: hiddenReferrer}})
}

// countEvents returns how many changes the audit log has. Signing out and exporting are none.
func (s *permissionSite) countEvents() (count int) {
	row := s.raw.QueryRowContext(s.t.Context(),
		`SELECT count(*) FROM audit_events WHERE action NOT LIKE '%.exported' AND action NOT LIKE 'user.sign%'`)
	servicetest.Check(s.t, row.Scan(&count))
	return count
}

// session returns the token of somebody's session.
func (s *permissionSite) session(who standing) string {
	if s.sessions[who] == "" {
		s.sessions[who] = auth.NewToken()
		token := sqldb.Token{
			Hash:      auth.HashSecret(s.sessions[who]),
			Purpose:   sqldb.PurposeSession,
			ExpiresAt: time.Now().Add(time.Hour),
		}
		user := sqldb.Credentials{Account: s.people[who].Account}
		servicetest.Check(s.t, s.DB.Tokens.Create(s.t.Context(), user, token))
	}
	return s.sessions[who]
}

// probeRequest is a request whose placeholders are not filled in yet.
type probeRequest struct {
	method, path, body string
}

func newProbeRequest(route string, p routeProbe) probeRequest {
	method, path, hasMethod := strings.Cut(route, " ")
	if !hasMethod {
		method, path = "GET", route
	}
	path = strings.NewReplacer(
		"{$}", "", "{code...}", "{code}", "webhooks/{id}", "webhooks/{webhook}",
		"shares/{id}", "shares/{share}", "reports/{id}", "reports/{report}",
		"teams/{name}", "teams/{team}", "users/{name}", "users/{user}", "domains/{name}", "domains/{domain}",
	).Replace(path)
	if strings.HasPrefix(p.query, "/") {
		path = ""
	}
	return probeRequest{method: method, path: path + p.query, body: p.body}
}

func (r probeRequest) placeholders() []string {
	return regexp.MustCompile(`\{\w+\}`).FindAllString(r.path+" "+r.body, -1)
}

// send makes a request with somebody's key or, if it is for the dashboard, their session.
func (s *permissionSite) send(who standing, request probeRequest, names placeholders) apitest.Response {
	client := apitest.Client{T: s.t, Handler: s.handler}
	path, body := names.fill(request.path), names.fill(request.body)
	if path != "/" && !strings.HasPrefix(path, "/-/") {
		if strings.HasPrefix(body, "{") {
			client = client.WithHeader("Content-Type", "application/json")
		}
		return client.WithKey(s.keys[who]).Do(request.method, path, body)
	}

	session := s.session(who)
	client = client.WithHeader("Cookie", "atajo_sign_in="+session)
	if request.method == "GET" {
		return client.Get(path)
	}
	if path == "/-/sign-out" {
		delete(s.sessions, who)
	}
	form, err := url.ParseQuery(body)
	servicetest.Check(s.t, err)
	form.Set("token", hex.EncodeToString(auth.HashSecret("form "+session)))
	form.Set("confirmed", "")
	if form.Has("seen") { // A revert says which state of the link its page has shown.
		page := s.send(admin, probeRequest{method: "GET", path: request.path}, s.names).Expect(200)
		form.Set("seen", regexp.MustCompile(`name="seen" value="([^"]*)"`).FindStringSubmatch(page.Body)[1])
	}
	contentType, encoded := encodeForm(s.t, form)
	return client.WithHeader("Content-Type", contentType).Post(path, encoded)
}

// encodeForm returns a form as a browser sends it. The input named file is an upload.
func encodeForm(t *testing.T, form url.Values) (contentType, body string) {
	if !form.Has("file") {
		return "application/x-www-form-urlencoded", form.Encode()
	}
	var encoded strings.Builder
	writer := multipart.NewWriter(&encoded)
	file, err := writer.CreateFormFile("file", "links.txt")
	servicetest.Check(t, err)
	_, err = io.WriteString(file, form.Get("file"))
	servicetest.Check(t, err)
	form.Del("file")
	for name := range form {
		servicetest.Check(t, writer.WriteField(name, form.Get(name)))
	}
	servicetest.Check(t, writer.Close())
	return writer.FormDataContentType(), encoded.String()
}
