package hooks

import (
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"felipe/internal/text"
)

const hooksSample = `version = 1
hooks_enabled = true

[[hooks]]
name = "guard"
event = "loop_start"
enabled = true
command = ["./guard.sh", "--all"]
timeout_sec = 5
on_error = "abort"

[[hooks]]
event = "loop_end"
command = ["tidy"]
`

func TestHooksFileVariants(t *testing.T) {
	want := []Hook{
		{Name: "guard", Event: LoopStart, Command: []string{"./guard.sh", "--all"}, Timeout: 5 * time.Second, Abort: true},
		{Name: "tidy", Event: LoopEnd, Command: []string{"tidy"}, Timeout: defaultTimeout},
	}
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(hooksSample)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, source := range map[string]string{
		"clean":          hooksSample,
		"BOM and CRLF":   "\ufeff" + strings.ReplaceAll(hooksSample, "\n", "\r\n"),
		"UTF-16":         string(wide),
		"loosely typed":  strings.NewReplacer(`"abort"`, `' Abort'  # stop`, " = ", "=", "\n", " \n\t").Replace(hooksSample),
		"one turned off": hooksSample + "[[hooks]]\nevent = 'loop_end'\ncommand = ['x']\nenabled = false",
	} {
		if got, err := Parse(text.Decode([]byte(source))); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	for _, source := range []string{"", "# none yet\n", "version = 1", strings.Replace(hooksSample, "hooks_enabled = true", "hooks_enabled = false", 1)} {
		if got, err := Parse(source); err != nil || len(got) > 0 {
			t.Errorf("%q: got %+v, %v", source, got, err)
		}
	}
}

func TestBadHooksFileNamesThePlaceAndTheKey(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"version = 1", "version = 2", "version must be 1"},
		{"hooks_enabled = true", `hooks_enabled = "yes"`, `line 2 (hooks_enabled = "yes"): no string belongs here`},
		{"on_error", "onerror", `line 10 (onerror = "abort"): unknown`},
		{`"abort"`, `"stop"`, "hook 1: on_error must be"},
		{`"abort"`, `abort`, "line 10 (on_error = abort)"},
		{`"abort"`, `“abort”`, "line 10 (on_error"},
		{"timeout_sec = 5", "timeout_sec = 0", "hook 1: timeout_sec must be"},
		{"timeout_sec = 5", "timeout_sec = 5\ntimeout_sec = 6", "line 10 (timeout_sec"},
		{`["tidy"]`, `"tidy --all"`, `line 14 (command = "tidy --all"): no string`},
		{`["tidy"]`, `["tidy", 1]`, `line 14 (command = ["tidy", 1]): no integer`},
		{`command = ["tidy"]`, "", "hook 2: command must be"},
		{`"loop_end"`, `"end"`, "hook 2: event must be"},
		{"[[hooks]]\nevent", "[[hook]]\nevent", "line 12 ([[hook]])"},
		{hooksSample, "version = 1\n[hooks]\nevent = 'loop_end'", "hook 1: command must be"},
		{hooksSample, "version = 1\nhooks = [{event = 'x'}]", "hook 1: event must be"},
	} {
		if _, err := Parse(strings.Replace(hooksSample, c.from, c.to, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.to, err, c.want)
		}
	}
}
