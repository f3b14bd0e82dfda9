package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"

	"atajo/internal/service"
	"atajo/internal/service/accounts"
)

// Secrets give the operator access to a new installation. They must never be logged.
type Secrets struct {
	// AdminKey is the admin's API key. It is known only to the start that generated it.
	AdminKey string
	// PasswordLink is a one-time URL at which to set the admin's password. It is empty once an admin can sign in.
	PasswordLink string
}

// setUpAdmin makes sure that the operator can use the installation as its admin. With config.ShowSecrets it stores the
// secrets for that in info.Secrets. Otherwise it writes them to a file, and sets info.SecretsFile.
func (p *process) setUpAdmin(
	ctx context.Context, config ServerConfig, services *service.Services, info *ServerInfo,
) error {
	generatedKey, err := p.setUpAdminKey(ctx, services, config.AdminKey)
	if err != nil {
		return err
	}
	info.FirstAdminHint = p.firstAdminHint(ctx, config, services)
	if config.ShowSecrets {
		info.Secrets = Secrets{AdminKey: generatedKey, PasswordLink: p.newPasswordLink(ctx, services)}
	} else {
		info.SecretsFile = p.updateSecretsFile(ctx, services, generatedKey)
	}
	return nil
}

// setUpAdminKey applies the configured admin key. If there is none, it generates one at the installation's first start.
// It returns the generated key, or "".
func (p *process) setUpAdminKey(ctx context.Context, services *service.Services, configured string) (string, error) {
	if configured == "" {
		return services.Keys.CreateFirstAdmin(ctx)
	}
	active, err := services.Keys.ConfigureAdminKey(ctx, configured)
	if err != nil {
		return "", err
	}
	if !active {
		p.log.Warn("the key in --admin-key was revoked, and stays so; set another value, or none")
	}
	return "", nil
}

// updateSecretsFile writes the admin's secrets to the data folder. It keeps the key and the link that an earlier start
// wrote, unless there is a new key or the link no longer works. It returns the file's path, or "" if the operator has
// no need to read the file or it cannot be written.
func (p *process) updateSecretsFile(ctx context.Context, services *service.Services, generatedKey string) string {
	folder := p.config.folder()
	saved := folder.readSecrets()
	secrets := Secrets{AdminKey: cmp.Or(generatedKey, saved.AdminKey), PasswordLink: saved.PasswordLink}
	if !isValidPasswordLink(ctx, services, saved.PasswordLink) {
		secrets.PasswordLink = p.newPasswordLink(ctx, services)
	}
	if generatedKey == "" && secrets.PasswordLink == "" {
		return ""
	}
	if secrets != saved {
		if err := folder.writeSecrets(secrets); err != nil {
			p.log.Error(`could not save the admin's secrets; `+
				`run "atajo keys create" and "atajo users reset-password admin"`, "error", err)
			return ""
		}
	}
	return folder.path(secretsFile)
}

// newPasswordLink creates a one-time link at which to set the admin's password. It returns "" if no such link is
// needed. A failure is only logged, because the server works without the link.
func (p *process) newPasswordLink(ctx context.Context, services *service.Services) string {
	url, err := services.Passwords.FirstResetURL(ctx)
	if err != nil {
		p.log.Warn(`could not make a link for the admin's password; run "atajo users reset-password"`, "error", err)
	}
	return url
}

// isValidPasswordLink reports whether a one-time link has the current base URL and a reset token that still works.
func isValidPasswordLink(ctx context.Context, services *service.Services, url string) bool {
	if !strings.HasPrefix(url, services.Domains.BaseURL().String()+accounts.ResetPath) {
		return false
	}
	_, err := services.Passwords.ResetTokenUser(ctx, path.Base(url))
	return err == nil
}

// writeSecrets replaces the secrets file. The text is meant for a person, but readSecrets must be able to parse it.
func (f dataFolder) writeSecrets(secrets Secrets) error {
	var text strings.Builder
	if secrets.AdminKey != "" {
		fmt.Fprintf(&text, "Admin key: %s\n\n", secrets.AdminKey)
	}
	if secrets.PasswordLink != "" {
		fmt.Fprintf(&text, "Set the admin's password at this one-time link: %s\n\n", secrets.PasswordLink)
	}
	text.WriteString("Delete this file once you have what you need from it.\n")
	return f.writeFile(secretsFile, []byte(text.String()))
}

// readSecrets returns what writeSecrets wrote, or the zero value if the file is missing or unreadable.
func (f dataFolder) readSecrets() Secrets {
	content, _ := os.ReadFile(f.path(secretsFile))
	valueAfter := func(label string) string {
		match := regexp.MustCompile(label + `: (\S+)`).FindSubmatch(content)
		if match == nil {
			return ""
		}
		return string(match[1])
	}
	return Secrets{AdminKey: valueAfter("Admin key"), PasswordLink: valueAfter("one-time link")}
}
