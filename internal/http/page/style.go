package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"strings"
)

// baseStyle is sent inline with every "not found" page, so its file has no comments. Of its colours, --line is for
// dividers, --edge for the borders of controls, --soft for secondary text and --bad for errors.
//
//go:embed base.css
var baseStyle string

// BaseStyle returns the CSS for the colours, fonts and controls of every page.
func BaseStyle() string { return baseStyle }

// Inline returns the content of the <style> element of a self-contained page, which is the base style followed by
// extraCSS. It also returns a Content-Security-Policy that allows that element and no script.
//
// The policy has no form-action directive. Browsers would apply one to the redirect that follows a visitor's form,
// and so block the link's target.
func Inline(extraCSS string) (style template.CSS, securityPolicy string) {
	css := strings.Join(strings.Fields(baseStyle+extraCSS), " ")
	hash := sha256.Sum256([]byte(css))
	securityPolicy = "default-src 'none'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'; " +
		"style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
	return template.CSS(css), securityPolicy
}
