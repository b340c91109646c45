package land

import (
	"strings"
	"testing"
)

func TestAPleaIsKeptFromTheMiddleOfAFlood(t *testing.T) {
	noise := strings.Repeat("compiling the next file\n", 10_000)
	short := abridged(noise + "NEEDS HUMAN: which way?\n" + noise)
	if got := parseReport(short).needsHuman; got != "which way?" || len(short) > 3*reportEnd {
		t.Errorf("got %q from %d bytes", got, len(short))
	}
}
