package review

import (
	"context"
	"strings"
	"testing"
	"time"

	"felipe/internal/loop"
	"felipe/internal/sandbox"
)

func TestASlowReviewHoldsUpNoOther(t *testing.T) {
	w := newWorld(t)
	w.cfg.PollInterval = 5 * time.Millisecond
	begun, free := make(chan struct{}), make(chan struct{})
	w.model.answer = func(prompt string) (string, error) {
		if strings.Contains(prompt, "slow.go") {
			close(begun)
			<-free
		}
		return clean, nil
	}
	slow := w.repo.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"slow.go": lines(5, "slow")}})
	slow.RequestReview("bea")
	ctx, stop := context.WithCancel(t.Context())
	reviewed, ended := make(chan string, 2), make(chan struct{})
	go func() {
		defer close(ended)
		w.reviewer().Serve(ctx, func(item loop.Item) {
			if item.Outcome == loop.Reviewed {
				reviewed <- item.PR
			}
		})
	}()
	<-begun
	quick := w.open()
	quick.RequestReview("bea")
	first := <-reviewed
	close(free)
	second := <-reviewed
	stop()
	<-ended
	if first != quick.Ref().String() || second != slow.Ref().String() {
		t.Errorf("reviewed %s, then %s", first, second)
	}
	w.expectCalls(2)
}
