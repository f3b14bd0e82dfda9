package cli

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

// longHelpTexts returns the help texts that are too long for a struct tag, which Go cannot continue on another line. A
// flag, argument or command refers to one with a tag such as helpkey:"serve --base-url". A key is the command and the
// flag, or only the flag if several commands share it.
func longHelpTexts() map[string]string {
	return map[string]string{
		"--data":            "This node's folder: the SQLite database and the click spool. ./atajo-data unless set.",
		"--ops-listen":      "A private port for /metrics and /debug/pprof.",
		"--stats-retention": "How long to keep statistics, such as 400d. The totals of links stay.",
		"--click-retention": "How long to keep single clicks, which filters and lists of clicks need; or off.",
		"--audit-retention": "How long to keep the audit log, or forever. A link's history stays until it is deleted.",
		"--click-log-size":  "The most space for single clicks in the database. The oldest go first.",
		"--clickhouse":      "The http:// or https:// URL of a ClickHouse that keeps the single clicks.",

		"--database-connections": "The most connections to the primary, 10 or more. " +
			"Unset, 24; a server's --lookup-connections changes that to 16 more than it.",

		"--kafka-topic":       "The topic of clicks. It is created if it is missing.",
		"--kafka-group":       "The consumer group; atajo- and an ID of this copy of the database, unless set.",
		"--kafka-ca":          "The authorities to trust, instead of the system's. Implies TLS.",
		"--kafka-cert":        "A PEM file with a client certificate and its key. Implies TLS.",
		"--kafka-sasl":        "plain, scram-sha-256 or scram-sha-512.",
		"--kafka-compression": "none, gzip, snappy, lz4 or zstd. If the broker rejects it, none is used.",

		"--starts": "The link is 404 before this; written as for --expires.",
		"--rules":  `As in the API: [{"if": {"country": ["DE"]}, "url": "..."}]`,
		"--split":  `As in the API: [{"url": "...", "weight": 70}, ...]`,

		"serve --listen": "The port for plain HTTP. Unset, it is 127.0.0.1:8080. With --tls-listen it is on that " +
			"address instead: port 80 beside 443, and otherwise 8080.",
		"serve --tls-listen": "The port for HTTPS, such as :443. Without --tls-cert, certificates are ordered by " +
			"ACME, which accepts the authority's terms of service.",
		"serve --tls-cert": "Your own certificate with its chain, as PEM. It is reloaded when it changes. " +
			"With any --acme flag, the names that it lacks are ordered.",
		"serve --acme-directory": "The certificate authority's ACME directory. Unset, it is Let's Encrypt's.",
		"serve --acme-ca":        "The roots to trust for --acme-directory, as PEM, instead of the system's.",
		"serve --base-url": "The default domain. Unset, it stays as it last was, and at first is " +
			"http://localhost:PORT. Changing it keeps every link.",
		"serve --admin-key": "The admin user's key, 24 characters or more, applied whenever it changes. " +
			"Without it, the first start makes one.",
		"serve --code-length": "The length of generated codes, 7 to 10. " +
			"Unset, it stays as it last was, and at first is 7.",
		"serve --trusted-proxies": "The only networks whose X-Forwarded-For, country and user headers are believed. " +
			"Unset, X-Forwarded-For is believed from loopback and private addresses.",
		"serve --webhook-allow": "The private, loopback or link-local networks that webhooks may reach. " +
			"Unset, they reach only public addresses.",
		"serve --allow-schemes": "Schemes that targets may have besides http and https, such as mailto,tel,myapp.",
		"serve --idle-timeout": "How long a connection may wait for its next request. " +
			"Unset, it is 2m, or 620s for a proxy's connection.",
		"serve --access-log":     "Log a line for each request, without its client's address, its query or any secret.",
		"serve --geoip":          "An .mmdb file of countries, from MaxMind or DB-IP. A replaced file is picked up.",
		"serve --country-header": "The header in which a trusted proxy gives the country, such as CF-IPCountry.",

		"serve --oidc-allow": "Who may sign in: example.com, ana@example.com or group:NAME. " +
			"Unset, only users who are linked already may.",
		"serve --oidc-admin-group": "The group whose members are admins. It is applied at each sign-in.",
		"serve --auth-header":      "The header in which a trusted proxy gives the user's name, such as Remote-User.",
		"users link --issuer":      "The provider's URL, or proxy. Unset, it is the one that the server last ran with.",

		"serve --lookup-connections": "How many of --database-connections are for redirect look-ups; up to a third " +
			"unless set. The replica gets as many again.",
		"serve --redis": "A redis:// or rediss:// URL. " +
			"Add ?cluster=true for a cluster, or ?master_name=NAME for Sentinel.",
		"serve --redis-ca":       "The authorities to trust for rediss://, instead of the system's.",
		"serve --redis-cert":     "A PEM file with a client certificate and its key, for rediss://.",
		"serve --redis-patience": "How long a visit waits for Redis before it asks the database.",
		"serve --consume":        "Also record the clicks in Kafka. Turn it off where workers do that.",

		"import <file>":      "CSV, .xlsx, JSON, a YOURLS dump, _redirects or a list of URLs; - for standard input.",
		"import --owner":     "The user or team that gets all links; else the owners in Atajo's export, or admin.",
		"import --column":    "What a column holds, by its name or number, as in code=Slug. May be repeated.",
		"import --time-zone": "The zone of times that have none, such as Europe/Madrid; UTC unless set.",

		"keys --expires":    "When the key stops working: a span such as 90d, a date or a time.",
		"keys --rate-limit": "A limit on the key's new links, such as 100/m, or off. It replaces the owner's.",

		"block add": "Stop all links to a host and its subdomains, or to a URL and what lies under it, " +
			"and refuse new ones.",
		"block list --search": "Find the hosts, URLs and entries of blocklists that contain this text, or cover it.",
		"cache flush": "Make every node drop its caches, Redis included. " +
			"For use after editing the database by hand.",
		"shares --expires": "When the address stops working: a span such as 30d, a date or a time.",
		"webhooks --events": "Any of link.created, link.updated, link.deleted, link.first_clicked and link.clicked. " +
			"A new webhook gets all, unless given.",
		"webhooks --owner": "The user or the team whose links it covers. Unless given, it is admin's, " +
			"and covers everybody's links.",
		"keys create":     "Create a key and print it, once. With no flags, it is one more admin key.",
		"clicks --format": "jsonl, csv or parquet. Unless set, the extension of --output, or else jsonl.",
		"qr --format":     "png or svg. Without --output, the image goes to standard output.",
		"--transfer-to": "The user or the team that gets all links and deleted codes. " +
			"A suspended user's links then work again.",
		"users reset-password": "Print a one-time link at which a user chooses their dashboard password.",
	}
}

// resolveHelpKeys fills in the help of everything that has a helpkey tag. Kong's variables could do the same, but kong
// expands every variable once for each flag, which would slow down the start of every command.
func resolveHelpKeys(parser *kong.Kong) error {
	texts := longHelpTexts()
	resolve := func(tag *kong.Tag, help *string) error {
		key := tag.Get("helpkey")
		if key == "" {
			return nil
		}
		text, ok := texts[key]
		if !ok {
			return fmt.Errorf("there is no help text with the key %q", key)
		}
		*help = text
		return nil
	}
	return kong.Visit(parser.Model, func(node kong.Visitable, next kong.Next) error {
		switch node := node.(type) {
		case *kong.Node:
			return next(resolve(node.Tag, &node.Help))
		case *kong.Value:
			return next(resolve(node.Tag, &node.Help))
		}
		return next(nil)
	})
}

// examples formats command lines as the last section of a command's help.
func examples(commandLines ...string) string {
	return "Examples:\n\n  " + strings.Join(commandLines, "\n  ")
}
