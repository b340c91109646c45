package trust_test

import (
	"net/http"
	"testing"

	"felipe/internal/config"
	"felipe/internal/sandbox"
	"felipe/internal/trust"
)

func TestARoleIsRememberedAndAnErrorIsNot(t *testing.T) {
	hub, err := sandbox.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer hub.Close()
	hub.AddRepo("acme/app", sandbox.RepoSpec{Roles: sandbox.Roles{"felipe": sandbox.Write, "ann": sandbox.Write}})
	roles := trust.New(hub.MemoryClient("felipe"), &config.Settings{})

	mend := hub.Inject(sandbox.Fault{Status: http.StatusBadGateway, Times: sandbox.Always})
	if _, err := roles.IsOperator(t.Context(), "acme/app", "ann"); err == nil {
		t.Fatal("an outage went unnoticed")
	}
	mend()
	hub.ClearRequests()
	for _, login := range []string{"ann", "Ann"} {
		if is, err := roles.IsOperator(t.Context(), "acme/app", login); !is || err != nil {
			t.Errorf("%s: got %v, %v", login, is, err)
		}
	}
	if n := len(hub.Requests()); n != 1 {
		t.Errorf("it took %d requests", n)
	}
}
