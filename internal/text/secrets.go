package text

import (
	"encoding/base64"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// minSecret keeps a placeholder key, such as a local server's "x", from mangling all text.
	minSecret = 8
	// minCertain is the length from which a value is no word that a branch or a diff holds by chance.
	minCertain = 16
)

var (
	secretName = regexp.MustCompile(`(^|_)(TOKEN|SECRET|KEY|PASSWORD)(_|$)`)
	// aboutSecret ends the names of variables that only say where one is, or which.
	aboutSecret = regexp.MustCompile(`PUBLIC|^GPG_|_(FILE|PATH|DIR|URL|URI|ID|NAME|ARN|HELPER|COMMAND)$`)
	// notSecret is a path, or words.
	notSecret = regexp.MustCompile(`^[~.]|^/.*[._-]|\s`)
)

// IsSecretVariable reports whether a variable of the environment holds a secret. Where its name leaves doubt, the value
// must be too long to turn up by chance, as "postgres" would.
func IsSecretVariable(name, value string) bool {
	if strings.HasSuffix(name, "_API_KEY") || strings.HasSuffix(name, "_TOKEN") {
		return true
	}
	return secretName.MatchString(name) && !aboutSecret.MatchString(name) &&
		len(value) >= minCertain && !notSecret.MatchString(value)
}

// Secrets finds and removes tokens and keys. The zero value knows none. It is safe for concurrent use.
type Secrets struct {
	forms    []string
	certain  []string
	own      []string
	rotating *rotating // shared by all that were derived from one NewSecrets
}

// rotating holds the secrets that come and go while Felipe runs.
type rotating struct {
	mu     sync.RWMutex
	byName map[string][2]string // the newest value, and the one before it
	forms  []string
}

// NewSecrets knows Felipe's own token and keys.
func NewSecrets(values ...string) Secrets {
	forms := encodings(values, minSecret)
	return Secrets{
		forms: forms, certain: encodings(values, minCertain), own: forms,
		rotating: &rotating{byName: map[string][2]string{}},
	}
}

// WithForeign also knows keys that are not Felipe's, such as an agent's. They are no part of [Secrets.Own].
func (k Secrets) WithForeign(values ...string) Secrets {
	k.forms = slices.Concat(k.forms, encodings(values, minSecret))
	k.certain = slices.Concat(k.certain, encodings(values, minCertain))
	return k
}

// Rotate adds a secret of Felipe's own that replaces the last one of that name, as a renewed token does.
// Every copy of k learns of it. The one before is still known, as it may not have expired yet.
// k must come from NewSecrets.
func (k Secrets) Rotate(name, value string) {
	r := k.rotating
	r.mu.Lock()
	defer r.mu.Unlock()
	if newest := r.byName[name][0]; value != newest {
		r.byName[name] = [2]string{value, newest}
		r.forms = nil
		for _, pair := range r.byName {
			r.forms = append(r.forms, encodings(pair[:], minSecret)...)
		}
	}
}

// all is every form of every secret.
func (k Secrets) all() []string {
	if k.rotating == nil {
		return k.forms
	}
	k.rotating.mu.RLock()
	defer k.rotating.mu.RUnlock()
	return append(slices.Clip(k.forms), k.rotating.forms...)
}

// encodings gives each value that is long enough as git sends it, in base64, in a URL, and as it is.
func encodings(values []string, shortest int) (forms []string) {
	for _, v := range values {
		if len(v) >= shortest {
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte("x-access-token:"+v)),
				base64.RawStdEncoding.EncodeToString([]byte(v)), url.QueryEscape(v), v)
		}
	}
	return slices.Compact(forms)
}

// Own is those of the secrets that no agent, hook or model command may be given.
func (k Secrets) Own() Secrets {
	return Secrets{forms: k.own, rotating: k.rotating}
}

// Certain is those of the secrets that can also be removed from what Felipe reads. That has to happen
// before any text is shortened, as nothing recognises half a token.
func (k Secrets) Certain() Secrets {
	return Secrets{forms: k.certain, certain: k.certain, rotating: k.rotating}
}

// In reports whether s holds a secret.
func (k Secrets) In(s string) bool {
	return slices.ContainsFunc(k.all(), func(form string) bool { return strings.Contains(s, form) })
}

// Redact replaces each secret in s.
func (k Secrets) Redact(s string) string {
	for _, form := range k.all() {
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
