package review

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"felipe/internal/loop"
	"felipe/internal/sandbox"
)

func TestACleanReviewDoesNotApproveASecretOrSeeIt(t *testing.T) {
	w := newWorld(t)
	key := fmt.Sprintf("%x", sha256.Sum256([]byte("mail")))
	pr := w.repo.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"mail.go": `const apiKey = "` + key + "\"\n"}})
	w.holds(w.review(pr, loop.Reviewed).Reason, "A person must approve", "secret in mail.go:1")
	if asked := strings.Join(w.model.asked, ""); strings.Contains(asked, key[:16]) {
		t.Error(asked)
	}
	if got := pr.State().Reviews[0].Verdict; got != sandbox.Commented {
		t.Errorf("the review is %s", got)
	}
}
