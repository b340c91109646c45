package text

import "testing"

func TestSpell(t *testing.T) {
	for in, want := range map[string]string{
		"a\tb\r\nnaïve 漢字 ⚠\uFE0F":    "a\tb\r\nnaïve 漢字 ⚠\uFE0F",
		"👩\u200D🔧 a\u200Db":           "👩\u200D🔧 a<U+200D>b",
		"ok\r-hidden\u2028":           "ok<U+000D>-hidden<U+2028>",
		"x\u3164 \uFEFF\x7f\x1b":      "x<U+3164> <U+FEFF><U+007F><U+001B>",
		"a\uFE0F ⚠\uFE0F\U000E0100\n": "a<U+FE0F> ⚠\uFE0F<U+E0100>\n",
	} {
		if got := Spell(in); got != want {
			t.Errorf("%q gave %q", in, got)
		}
	}
}
