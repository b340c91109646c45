package land

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"felipe/internal/loop"
	"felipe/internal/sandbox"
)

func TestLandHandsOverWhatItsOwnAgentMadeRisky(t *testing.T) {
	w := newWorld(t)
	w.agent("echo 'pytest || true' > check.sh\n" + mend)
	w.land(w.machine(), w.red(), loop.Escalated, "weakened-tests in check.sh:1")
	w.land(w.machine("FELIPE_ALLOW_RISKS=weakened-tests"), w.red(), loop.Merged, "")
}

func TestTheAgentMayRemoveASecretButNotQuoteIt(t *testing.T) {
	w := newWorld(t)
	key := fmt.Sprintf("%x", sha256.Sum256([]byte("mail")))
	w.agent(`echo "I took out $(cut -d= -f2 mail.env)."; rm mail.env` + "\n" + mend)
	pr := w.app.OpenPR(sandbox.PRSpec{
		Files:  sandbox.Files{"total.txt": broken, "mail.env": "API_KEY=" + key + "\n"},
		Checks: sandbox.Red, Age: time.Hour,
	})
	w.land(w.machine(), pr, loop.Merged, "")
	written := w.read("prompts") + fmt.Sprint(pr.State().Comments)
	if strings.Contains(written, key[:16]) || !strings.Contains(written, "I took out REDACTED") {
		t.Error(written)
	}
}
