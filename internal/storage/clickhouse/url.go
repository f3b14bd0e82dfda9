package clickhouse

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"strings"
)

// defaultDatabase is the database that every ClickHouse server starts with.
const defaultDatabase = "default"

// identifierPattern matches the names of databases and tables that are safe between backquotes.
var identifierPattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,128}$`)

// URL says how to reach a ClickHouse database. The zero URL stands for none.
type URL struct {
	scheme, host string
	user         *url.Userinfo
	database     string
}

// ParseURL parses a URL such as https://user:password@host:8443/database. The database may be given as ?database=
// instead. An error never repeats the text, which may hold a password.
func ParseURL(text string) (URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.Fragment != "" {
		return URL{}, errors.New("not the URL of ClickHouse's HTTP interface; " +
			"write it as http://USER:PASSWORD@HOST:8123/DATABASE or with https, and percent-encode the password")
	}
	options, err := url.ParseQuery(u.RawQuery)
	databases := options["database"]
	delete(options, "database")
	if err != nil || len(options) > 0 {
		return URL{}, errors.New(`only "database" may follow the "?"; write the user as USER:PASSWORD@HOST`)
	}
	if path := strings.Trim(u.Path, "/"); path != "" {
		databases = append(databases, path)
	}

	var database string
	for _, name := range databases {
		if !identifierPattern.MatchString(name) {
			return URL{}, errors.New(`the name of the database may have only letters, digits, "_" and "-"`)
		}
		if database != "" && name != database {
			return URL{}, errors.New("it names two databases; give one, in the path or as ?database=")
		}
		database = name
	}
	return URL{scheme: u.Scheme, host: u.Host, user: u.User, database: cmp.Or(database, defaultDatabase)}, nil
}

// UnmarshalText calls ParseURL, unless the text is empty.
func (u *URL) UnmarshalText(text []byte) (err error) {
	*u = URL{}
	if len(text) > 0 {
		*u, err = ParseURL(string(text))
	}
	return err
}

// IsSet reports whether u names a database.
func (u URL) IsSet() bool { return u.host != "" }

// String returns the URL without the user and the password.
func (u URL) String() string {
	if !u.IsSet() {
		return ""
	}
	return u.root() + u.database
}

func (u URL) root() string { return u.scheme + "://" + u.host + "/" }
