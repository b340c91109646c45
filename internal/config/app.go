package config

import (
	"regexp"
	"strings"

	"github.com/golang-jwt/jwt/v5"
)

const (
	appIDName  = "FELIPE_APP_ID"
	appKeyName = "FELIPE_APP_KEY_FILE"

	maxKeyBytes = 64 << 10
	// A longer value is no path that anybody typed, but the key in base64.
	maxKeyPath = 1000
	newKey     = "generate one under Private keys in the App's settings; see docs/app.md"
)

// appID is an App's number, or its client id.
var appID = regexp.MustCompile(`^(\d{1,20}|Iv[\w.]{1,30})$`)

// readApp checks the App's two settings and reads its key. With half of them, Felipe would fall back on a
// token and act as somebody else.
func (l *loader) readApp(s *Settings) {
	_, hasID := l.vars[appIDName]
	_, hasKey := l.vars[appKeyName]
	switch {
	case hasID && !hasKey:
		l.addProblem(appKeyName, "is not set, and %s needs it: %s", appIDName, newKey)
	case hasKey && !hasID:
		l.addProblem(appIDName, "is not set, and %s needs it: copy the App ID from the App's settings", appKeyName)
	}
	if s.AppID != "" && !appID.MatchString(s.AppID) {
		l.refuse(appIDName, "the App ID or the Client ID from the App's settings, not its name or a secret")
	}
	if strings.Contains(s.AppKeyFile, "PRIVATE KEY") || len(s.AppKeyFile) > maxKeyPath {
		l.refuse(appKeyName, "the path of the key's file, not the key itself")
	} else if s.AppKeyFile != "" {
		l.readAppKey(s)
	}
}

func (l *loader) readAppKey(s *Settings) {
	s.AppKeyFile = l.path(appKeyName, s.AppKeyFile)
	content, err := ReadText(s.AppKeyFile, maxKeyBytes)
	if err != nil {
		l.addProblem(appKeyName, "cannot be read: %v. Name the .pem file that GitHub gave you, or %s", err, newKey)
		return
	}
	// A key that went through a secret store or a YAML file comes back on one line, or indented.
	var key strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(content, `\n`, "\n")) {
		key.WriteString(strings.TrimSpace(line) + "\n")
	}
	if _, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(key.String())); err != nil {
		l.addProblem(appKeyName, "names %s, which %s: %s", s.AppKeyFile, whyNoKey(content), newKey)
		return
	}
	s.AppKey = key.String()
}

// whyNoKey quotes nothing of the file, which may be another secret.
func whyNoKey(content string) string {
	switch {
	case strings.TrimSpace(content) == "":
		return "is empty"
	case strings.Contains(content, "ENCRYPTED"):
		return "is a private key with a passphrase"
	case strings.Contains(content, "OPENSSH"), strings.HasPrefix(content, "ssh-"):
		return "is an SSH key, not the App's private key"
	case strings.Contains(content, "PUBLIC KEY"), strings.Contains(content, "CERTIFICATE"):
		return "is public, not the App's private key"
	case strings.Contains(content, "PRIVATE KEY"):
		return "is a private key that is cut short, damaged or not RSA"
	}
	return "is no private key in PEM form (a client secret will not do)"
}

// Secrets are the values among the settings that nothing may show. Each line of the App's key is one, as a key
// is printed with any line ends, or in part.
func (s *Settings) Secrets() []string {
	secrets := []string{s.LLMAPIKey, s.WebhookURL}
	for line := range strings.Lines(s.AppKey) {
		if !strings.HasPrefix(line, "-----") {
			secrets = append(secrets, strings.TrimSpace(line))
		}
	}
	return secrets
}
