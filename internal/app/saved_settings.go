package app

import (
	"cmp"
	"context"
	"fmt"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// applySavedSettings fills in c.BaseURL and c.CodeLength, if they are zero, from the settings that the previous start
// saved in the database. It returns the settings that this start should save. port is the port that the server listens
// on.
func (c *ServerConfig) applySavedSettings(ctx context.Context, db *sqldb.DB, port int) (sqldb.ServerSettings, error) {
	saved, err := db.Settings.Server(ctx)
	if err != nil {
		return sqldb.ServerSettings{}, err
	}
	c.CodeLength = cmp.Or(c.CodeLength, saved.CodeLength)

	baseURLGiven := c.BaseURL != link.BaseURL{}
	if !baseURLGiven {
		c.BaseURL, err = defaultBaseURL(saved, port)
		if err != nil {
			return sqldb.ServerSettings{}, err
		}
	}
	return sqldb.ServerSettings{
		BaseURL:        c.BaseURL.String(),
		BaseURLGiven:   baseURLGiven || saved.BaseURLGiven,
		CodeLength:     c.CodeLength,
		ClickRetention: c.ClickRetention,
		MakerRetention: c.MakerRetention,
		WebhookAllow:   c.WebhookAllow.String(),
		AllowSchemes:   c.AllowSchemes.String(),
		SignIn:         c.SignOn.methods(),
		NoCountries:    c.GeoIPFile == "" && c.CountryHeader == "",
	}, nil
}

// defaultBaseURL returns the base URL for a server that was given none. Until some start has been given one, it follows
// the port, which may change from one start to the next.
func defaultBaseURL(saved sqldb.ServerSettings, port int) (link.BaseURL, error) {
	if saved.BaseURLGiven {
		return parseSavedBaseURL(saved)
	}
	local := link.Target{Host: "localhost", Port: port}
	return link.BaseURL{Scheme: "http", Domain: local.Domain()}, nil
}

func parseSavedBaseURL(saved sqldb.ServerSettings) (link.BaseURL, error) {
	var baseURL link.BaseURL
	if err := baseURL.UnmarshalText([]byte(saved.BaseURL)); err != nil {
		return link.BaseURL{}, fmt.Errorf("read the saved base URL: %w", err)
	}
	return baseURL, nil
}
