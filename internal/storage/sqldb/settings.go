package sqldb

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"atajo/internal/core/auth"
)

// DefaultClickRetention is how long single clicks are kept unless the server is told otherwise.
const DefaultClickRetention = 90 * 24 * time.Hour

// DefaultMakerRetention is how long an anonymous link keeps its maker unless the server is told otherwise.
const DefaultMakerRetention = 30 * 24 * time.Hour

// These are the names in the settings table.
const (
	// The fields of Installation.
	settingInstallation = "installation"
	settingCodeKey      = "code_key"
	settingVisitorKey   = "visitor_key"

	// The fields of ServerSettings.
	settingBaseURL        = "base_url"
	settingBaseURLGiven   = "base_url_given"
	settingCodeLength     = "code_length"
	settingNoCountries    = "no_countries"
	settingClickRetention = "click_retention"
	settingMakerRetention = "maker_retention" // in milliseconds, since SQL reads it
	settingWebhookAllow   = "webhook_allow"
	settingAllowSchemes   = "allow_schemes"
	settingNoPassword     = "no_password_sign_in"
	settingOIDCIssuer     = "oidc_issuer"
	settingProxySignIn    = "proxy_sign_in"

	// settingAdminKeyPending is present from an import into a new database until the server's first start.
	settingAdminKeyPending = "admin_key_awaited"
	// settingAdminKeyHash is the hash of the last --admin-key that was applied.
	settingAdminKeyHash = "admin_key_hash"
	// settingFork is the random name that the last "atajo fork" gave to this database, if there was one.
	settingFork = "fork"
	// settingClickTimesAfter is the ID of the last link that BackfillClickTimes has done. A migration adds it, and it
	// is deleted when no link is left.
	settingClickTimesAfter = "click_times_after"
	// settingClickZonesAfter is the same for BackfillClickZones.
	settingClickZonesAfter = "click_zones_after"
)

// SettingStore reads and writes the settings that are kept from one start of the server to the next.
type SettingStore struct {
	*engine
}

// ServerSettings holds those settings of the server that its later starts and the other commands need too.
type ServerSettings struct {
	BaseURL string
	// BaseURLGiven is true once a server has run with --base-url. Until then, BaseURL is derived from the port of the
	// last start.
	BaseURLGiven bool
	CodeLength   int
	// NoCountries is true if the server had no way to determine the countries of visitors.
	NoCountries bool
	// ClickRetention is how long single clicks are kept, or 0 if they are not.
	ClickRetention time.Duration
	// MakerRetention is how long an anonymous link keeps its maker, or 0 if it gets none.
	MakerRetention time.Duration
	// WebhookAllow lists the private networks that webhooks may reach, separated by commas.
	WebhookAllow string
	// AllowSchemes lists the schemes that targets may have besides http and https, separated by commas.
	AllowSchemes string
	// SignIn decides which admins count as able to sign in.
	SignIn auth.SignInMethods
}

// Server returns what SaveServer stored last, or the defaults if it has never been called.
func (s *SettingStore) Server(ctx context.Context) (ServerSettings, error) {
	settings, err := readSettings(ctx, s.reads)
	if err != nil {
		return ServerSettings{}, err
	}
	codeLength, err := strconv.Atoi(settings[settingCodeLength])
	if err != nil {
		return ServerSettings{}, wrap("read code length", err)
	}
	clickRetention, err := time.ParseDuration(cmp.Or(settings[settingClickRetention], DefaultClickRetention.String()))
	if err != nil {
		return ServerSettings{}, wrap("read the retention of clicks", err)
	}
	makerMillis, err := scanValue[int64](s.reads.QueryRowContext(ctx, `SELECT `+makerRetention))
	if err != nil {
		return ServerSettings{}, wrap("read the retention of makers", err)
	}
	return ServerSettings{
		MakerRetention: time.Duration(makerMillis) * time.Millisecond,
		ClickRetention: clickRetention,
		BaseURL:        settings[settingBaseURL],
		BaseURLGiven:   settings[settingBaseURLGiven] == "true",
		CodeLength:     codeLength,
		NoCountries:    settings[settingNoCountries] == "true",
		WebhookAllow:   settings[settingWebhookAllow],
		AllowSchemes:   settings[settingAllowSchemes],
		SignIn:         signInMethodsOf(settings),
	}, nil
}

func signInMethodsOf(settings map[string]string) auth.SignInMethods {
	return auth.SignInMethods{
		NoPassword: settings[settingNoPassword] == "true",
		OIDCIssuer: settings[settingOIDCIssuer],
		Proxy:      settings[settingProxySignIn] == "true",
	}
}

func readSignInMethods(ctx context.Context, q querier) (auth.SignInMethods, error) {
	settings, err := readSettings(ctx, q)
	return signInMethodsOf(settings), err
}

// SaveServer stores the settings that the server runs with.
func (s *SettingStore) SaveServer(ctx context.Context, settings ServerSettings) error {
	// A server whose settings have not changed can start while the database is read-only.
	saved, err := s.Server(ctx)
	if err != nil || saved == settings {
		return err
	}
	_, err = s.writes.ExecContext(ctx, `
		INSERT INTO settings (name, value)
		VALUES ($1, $2), ($3, $4), ($5, $6), ($7, $8), ($9, $10), ($11, $12), ($13, $14), ($15, $16), ($17, $18),
			($19, $20), ($21, $22)
		ON CONFLICT (name) DO UPDATE SET value = excluded.value`,
		settingBaseURL, settings.BaseURL,
		settingBaseURLGiven, strconv.FormatBool(settings.BaseURLGiven),
		settingNoCountries, strconv.FormatBool(settings.NoCountries),
		settingClickRetention, settings.ClickRetention.String(),
		settingMakerRetention, strconv.FormatInt(settings.MakerRetention.Milliseconds(), 10),
		settingWebhookAllow, settings.WebhookAllow,
		settingAllowSchemes, settings.AllowSchemes,
		settingNoPassword, strconv.FormatBool(settings.SignIn.NoPassword),
		settingOIDCIssuer, settings.SignIn.OIDCIssuer,
		settingProxySignIn, strconv.FormatBool(settings.SignIn.Proxy),
		settingCodeLength, strconv.Itoa(settings.CodeLength))
	return wrap("save settings", err)
}

// readSettings returns the values of all settings by name.
func readSettings(ctx context.Context, q querier) (map[string]string, error) {
	settings := map[string]string{}
	addSetting := func(row scanner) error {
		var name, value string
		if err := row.Scan(&name, &value); err != nil {
			return err
		}
		settings[name] = value
		return nil
	}
	err := each(ctx, q, addSetting, `SELECT name, value FROM settings`)
	return settings, wrap("read settings", err)
}

func saveSetting(ctx context.Context, q querier, name, value string) error {
	_, err := q.ExecContext(ctx,
		`INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value`,
		name, value)
	return err
}
