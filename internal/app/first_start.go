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

// Secrets let the operator into a new installation. They must reach no log.
type Secrets struct {
	AdminKey     string // empty unless this start made it
	PasswordLink string // empty once an admin has a password
}

// setUpAdmin makes sure that somebody can get in. It puts the secrets for that
// into started, or into a file whose path it puts there.
func (p *process) setUpAdmin(ctx context.Context, c Config, services *service.Services, started *Started) error {
	adminKey, err := p.setUpAdminKey(ctx, c.AdminKey, services)
	if err != nil {
		return err
	}
	if c.ShowSecrets {
		started.Secrets = Secrets{AdminKey: adminKey, PasswordLink: p.newPasswordLink(ctx, services)}
		return nil
	}

	saved := p.folder().readSecrets()
	secrets := Secrets{AdminKey: cmp.Or(adminKey, saved.AdminKey), PasswordLink: saved.PasswordLink}
	if !opensPasswordPage(ctx, services, saved.PasswordLink) {
		secrets.PasswordLink = p.newPasswordLink(ctx, services)
	}
	if adminKey == "" && secrets.PasswordLink == "" {
		return nil
	}
	if secrets != saved {
		if err := p.folder().replaceFile(firstStartFile, secrets.fileContent()); err != nil {
			p.Log.Error(`could not save the admin's secrets; run "atajo keys create" and "atajo users reset-password admin"`,
				"error", err)
			return nil
		}
	}
	started.SecretsFile = p.folder().path(firstStartFile)
	return nil
}

// setUpAdminKey returns the secret of a key that it made, or "".
func (p *process) setUpAdminKey(ctx context.Context, configured string, services *service.Services) (string, error) {
	if configured == "" {
		return services.Keys.CreateFirstAdmin(ctx)
	}
	works, err := services.Keys.ConfigureAdminKey(ctx, configured)
	if err == nil && !works {
		p.Log.Warn("the key in --admin-key was revoked, and stays so; set another value, or none")
	}
	return "", err
}

// newPasswordLink returns "" if an admin has a password.
func (p *process) newPasswordLink(ctx context.Context, services *service.Services) string {
	url, err := services.Passwords.FirstResetURL(ctx)
	if err != nil {
		p.Log.Warn(`could not make a link for the admin's password; run "atajo users reset-password"`, "error", err)
	}
	return url
}

// opensPasswordPage reports whether a one-time link still works.
func opensPasswordPage(ctx context.Context, services *service.Services, url string) bool {
	if !strings.HasPrefix(url, services.Domains.BaseURL().String()+accounts.ResetPath) {
		return false
	}
	_, err := services.Passwords.ResetTokenUser(ctx, path.Base(url))
	return err == nil
}

func (s Secrets) fileContent() []byte {
	var b strings.Builder
	if s.AdminKey != "" {
		fmt.Fprintf(&b, "Admin key: %s\n\n", s.AdminKey)
	}
	if s.PasswordLink != "" {
		fmt.Fprintf(&b, "Set the admin's password at this one-time link: %s\n\n", s.PasswordLink)
	}
	b.WriteString("Delete this file once you have what you need from it.\n")
	return []byte(b.String())
}

// readSecrets returns what fileContent wrote, or nothing if the file is gone.
func (f dataFolder) readSecrets() Secrets {
	content, _ := os.ReadFile(f.path(firstStartFile))
	after := func(label string) string {
		if match := regexp.MustCompile(label + `: (\S+)`).FindSubmatch(content); match != nil {
			return string(match[1])
		}
		return ""
	}
	return Secrets{AdminKey: after("Admin key"), PasswordLink: after("one-time link")}
}
