package hitl_test

import (
	"testing"

	"felipe/hitl"
)

func TestUsualWordsCountOnceOffered(t *testing.T) {
	deferred := hitl.Marker{Kind: hitl.KindDefer, Decision: hitl.Decision{Verb: hitl.Defer}}
	before := felipe(deferred)
	deferred.Offers = []hitl.Offer{hitl.OfferWords}
	for reply, want := range map[string]hitl.Verb{
		"CEO: **LGTM** 👍":                 hitl.Approve,
		"ceo: merge it. Nice":             hitl.Approve,
		"CEO: Close - we have this":       hitl.Deny,
		"CEO: reject":                     hitl.Deny,
		"CEO: reject empty input":         hitl.Custom,
		"CEO: merge.go lacks tests":       hitl.Custom,
		"CEO: merge when the build is ok": "",
		"CEO: merge?":                     "",
		"CEO: lgtm\nCEO: close":           "",
	} {
		if got := fold(first, felipe(deferred), owner(reply)); got.Order.Verb != want {
			t.Errorf("%q is %q, want %q", reply, got.Order.Verb, want)
		}
		got := fold(first, before, owner(reply), felipe(deferred))
		if want != hitl.Custom && got.Phase != hitl.Questioned {
			t.Errorf("before it was offered, %q leads to %q", reply, got.Phase)
		}
	}
}
