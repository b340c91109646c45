package text

import (
	"fmt"
	"strings"
	"unicode"
)

// Spell writes out, as in <U+202E>, each character that is invisible or that ends a line for some programs only.
// Tabs, line feeds and CRLF stay.
func Spell(s string) string {
	var b strings.Builder
	var last rune
	for i, r := range s {
		if invisible(r, last) && !strings.HasPrefix(s[i:], "\r\n") {
			fmt.Fprintf(&b, "<%U>", r)
		} else {
			b.WriteRune(r)
		}
		last = r
	}
	return b.String()
}

// joining is what a joiner belongs after: an emoji, or a letter of a script that is spelt with them.
var joining = []*unicode.RangeTable{
	unicode.So, unicode.Sk, unicode.Arabic, unicode.Devanagari, unicode.Bengali, unicode.Tamil, unicode.Telugu,
	unicode.Kannada, unicode.Malayalam, unicode.Sinhala,
}

func invisible(r, last rune) bool {
	const asEmoji = '\uFE0F'
	switch {
	case r < unicode.MaxASCII:
		return r < ' ' && r != '\t' && r != '\n'
	case r == asEmoji && unicode.In(last, unicode.S, unicode.P, unicode.N): // it only colours the symbol
		return false
	case unicode.Is(unicode.Join_Control, r) && last > unicode.MaxASCII:
		return last != asEmoji && !unicode.In(last, joining...)
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
