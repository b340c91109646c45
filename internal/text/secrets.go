package text

import (
	"encoding/base64"
	"io"
	"net/url"
	"slices"
	"strings"
)

// minSecret keeps a placeholder key, such as a local server's "x", from mangling all text.
const minSecret = 8

// Secrets finds and removes the token and the keys. The zero value knows none.
type Secrets struct {
	forms []string
}

// NewSecrets knows each value as it is, in a URL, and as git sends it.
func NewSecrets(values ...string) Secrets {
	var forms []string
	for _, v := range values {
		if len(v) >= minSecret {
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte("x-access-token:"+v)),
				base64.RawStdEncoding.EncodeToString([]byte(v)), url.QueryEscape(v), v)
		}
	}
	return Secrets{forms: slices.Compact(forms)}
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
