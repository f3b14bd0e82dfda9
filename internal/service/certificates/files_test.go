package certificates

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"atajo/internal/testutil/acmetest"
)

func TestChainThatIsCutShortKeepsTheOldCertificate(t *testing.T) {
	folder, leaf := acmetest.WriteOwn(t, time.Now().Add(time.Hour), "go.example")
	certPath := filepath.Join(folder, acmetest.CertFile)
	files, err := LoadFiles(certPath, filepath.Join(folder, acmetest.KeyFile))
	check(t, err)

	whole := files.content.Chain
	for _, content := range []string{"", whole[:100], whole + whole[:100]} {
		check(t, os.WriteFile(certPath, []byte(content), 0o600))
		if _, err := files.reload(); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Errorf("a file of %d bytes gives %v", len(content), err)
		}
		if !files.certificate().Leaf.Equal(leaf) {
			t.Error("the old certificate is gone")
		}
	}
}
