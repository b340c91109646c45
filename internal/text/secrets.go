package text

import (
	"encoding/base64"
	"io"
	"net/url"
	"slices"
	"strings"
)

const (
	// minSecret keeps a placeholder key, such as a local server's "x", from mangling all text.
	minSecret = 8
	// minCertain is the length from which a value is no word that a branch or a diff holds by chance.
	minCertain = 16
)

// Secrets finds and removes the token and the keys. The zero value knows none.
type Secrets struct {
	forms   []string
	certain []string
}

// NewSecrets knows each value as it is, in a URL, and as git sends it.
func NewSecrets(values ...string) Secrets {
	var k Secrets
	for _, v := range values {
		forms := slices.Compact([]string{
			base64.StdEncoding.EncodeToString([]byte("x-access-token:" + v)), base64.RawStdEncoding.EncodeToString([]byte(v)), url.QueryEscape(v), v,
		})
		if len(v) >= minSecret {
			k.forms = append(k.forms, forms...)
		}
		if len(v) >= minCertain {
			k.certain = append(k.certain, forms...)
		}
	}
	return k
}

// Certain is those of the secrets that can also be removed from what Felipe reads. That has to happen
// before any text is shortened, as nothing recognises half a token.
func (k Secrets) Certain() Secrets {
	return Secrets{forms: k.certain, certain: k.certain}
}

// In reports whether s holds a secret.
func (k Secrets) In(s string) bool {
	return slices.ContainsFunc(k.forms, func(form string) bool { return strings.Contains(s, form) })
}

// Redact replaces each secret in s.
func (k Secrets) Redact(s string) string {
	for _, form := range k.forms {
		s = strings.ReplaceAll(s, form, "REDACTED")
	}
	return s
}

// Writer redacts each write on its way to w. Callers write whole lines.
func (k Secrets) Writer(w io.Writer) io.Writer {
	return redactor{k, w}
}

type redactor struct {
	secrets Secrets
	w       io.Writer
}

func (r redactor) Write(p []byte) (int, error) {
	if _, err := io.WriteString(r.w, r.secrets.Redact(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
