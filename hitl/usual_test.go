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

func TestAFreezeOutsideTheInboxIsNoInstruction(t *testing.T) {
	deferred := felipe(hitl.Marker{Kind: hitl.KindDefer, Decision: hitl.Decision{Verb: hitl.Defer}})
	for reply, want := range map[string]hitl.Phase{
		"CEO: freeze":                           hitl.Questioned,
		"CEO: **Unfreeze**":                     hitl.Questioned,
		"CEO: freeze acme/app until 2030-01-04": hitl.Questioned,
		"CEO: freeze - we release today":        hitl.Questioned,
		"CEO: freeze the clock in the tests":    hitl.Ordered,
	} {
		if got := fold(first, deferred, owner(reply)); got.Phase != want {
			t.Errorf("%q leads to %q, want %q", reply, got.Phase, want)
		}
	}
}

func TestWhichApprovingReviewsDecide(t *testing.T) {
	marker := hitl.Marker{Kind: hitl.KindDefer, Decision: hitl.Decision{Verb: hitl.Defer}}
	unoffered := felipe(marker)
	marker.Offers = []hitl.Offer{hitl.OfferReview}
	deferred := felipe(marker)
	review := hitl.Entry{
		Event: hitl.Approved, OnPR: true, Author: "owner", Operator: true, Named: true, Head: first.Head,
	}
	elsewhere := with(review, func(e *hitl.Entry) { e.Head = second.Head })
	hold := owner("CEO: hold")
	othersHold := with(hold, func(e *hitl.Entry) { e.Author = "colleague" })
	decided := felipe(hitl.Marker{Kind: hitl.KindDecision, Decision: hitl.Decision{Verb: hitl.Approve}})
	says := func(body string) hitl.Entry { return with(review, func(e *hitl.Entry) { e.Body = body }) }
	for name, c := range map[string]struct {
		entries []hitl.Entry
		want    hitl.Phase
	}{
		"plain":        {[]hitl.Entry{deferred, review}, hitl.Ordered},
		"with praise":  {[]hitl.Entry{deferred, says("LGTM! Nice work.\n\nThanks")}, hitl.Ordered},
		"a condition":  {[]hitl.Entry{deferred, says("Fine, but rename the flag")}, hitl.Questioned},
		"too early":    {[]hitl.Entry{review, deferred}, hitl.Deferred},
		"edited since": {[]hitl.Entry{editedBy("owner", says("Fine")), deferred}, hitl.Deferred},
		"not offered":  {[]hitl.Entry{unoffered, review}, hitl.Deferred},
		"not named":    {[]hitl.Entry{deferred, with(review, func(e *hitl.Entry) { e.Named = false })}, hitl.Deferred},
		"another head": {[]hitl.Entry{deferred, elsewhere}, hitl.Deferred},
		"own hold":     {[]hitl.Entry{deferred, hold, review}, hitl.Ordered},
		"own question": {[]hitl.Entry{deferred, says("Fine, but rename it"), review}, hitl.Ordered},
		"other's hold": {[]hitl.Entry{deferred, othersHold, review}, hitl.Held},
		"both hold":    {[]hitl.Entry{deferred, hold, othersHold, review}, hitl.Held},
		"later hold":   {[]hitl.Entry{deferred, review, hold}, hitl.Held},
		"decided anew": {[]hitl.Entry{deferred, decided, hold, review}, hitl.Held},
	} {
		if got := fold(first, c.entries...); got.Phase != c.want {
			t.Errorf("%s: %q, want %q", name, got.Phase, c.want)
		}
	}
}
