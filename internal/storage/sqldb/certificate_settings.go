package sqldb

import "context"

// These are the names of the fields of TLSSettings in the settings table.
const (
	settingACMEDirectory   = "acme_directory"
	settingFileCertificate = "file_certificate"
)

// TLSSettings says where the servers get their certificates. It is zero if they do not serve HTTPS.
type TLSSettings struct {
	// ACMEDirectory is the URL of the authority, or empty if ACME is off.
	ACMEDirectory string
	// FileCertificate is the first certificate in the operator's own file as PEM, or empty. Its key is never stored.
	FileCertificate string
}

// TLS returns what SaveTLS stored last.
func (s *SettingStore) TLS(ctx context.Context) (TLSSettings, error) {
	var settings TLSSettings
	err := s.reads.QueryRowContext(ctx, `
		SELECT COALESCE((SELECT value FROM settings WHERE name = $1), ''),
			COALESCE((SELECT value FROM settings WHERE name = $2), '')`,
		settingACMEDirectory, settingFileCertificate).Scan(&settings.ACMEDirectory, &settings.FileCertificate)
	return settings, wrap("read the settings of TLS", err)
}

// SaveTLS stores the settings. If they have not changed it writes nothing, and so works on a read-only database.
func (s *SettingStore) SaveTLS(ctx context.Context, settings TLSSettings) error {
	saved, err := s.TLS(ctx)
	if err != nil || saved == settings {
		return err
	}
	_, err = s.clicks.ExecContext(ctx, `
		INSERT INTO settings (name, value) VALUES ($1, $2), ($3, $4)
		ON CONFLICT (name) DO UPDATE SET value = excluded.value`,
		settingACMEDirectory, settings.ACMEDirectory, settingFileCertificate, settings.FileCertificate)
	return wrap("save the settings of TLS", err)
}
