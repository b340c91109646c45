package config

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"path/filepath"
	"strings"
	"testing"

	"felipe/internal/text"
)

func makeKey(t *testing.T) string {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
}

func TestAKeyIsReadHoweverItWasSaved(t *testing.T) {
	key := makeKey(t)
	for name, content := range map[string]string{
		"as downloaded": key,
		"on Windows":    "\uFEFF" + strings.ReplaceAll(key, "\n", "\r\n"),
		"on one line":   strings.ReplaceAll(key, "\n", `\n`),
		"indented":      "  " + strings.TrimSpace(strings.ReplaceAll(key, "\n", "\n  ")),
	} {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "app.pem"), content)
		file := write(t, filepath.Join(dir, "config.env"), "FELIPE_APP_ID=Iv23liAbc\nFELIPE_APP_KEY_FILE=app.pem")
		s, err := Load(file, []string{"HOME=/nowhere"})
		if err != nil || s.AppKey != key {
			t.Fatalf("%s: %v", name, err)
		}
		shown := text.NewSecrets(s.Secrets()...).Redact(content)
		if strings.Contains(shown, strings.Split(key, "\n")[5]) {
			t.Errorf("%s: the key is not redacted", name)
		}
	}
}

func TestAWrongKeyNamesItsCauseAndShowsNothingOfIt(t *testing.T) {
	key := makeKey(t)
	line := strings.Split(key, "\n")[1]
	encoded := base64.StdEncoding.EncodeToString([]byte(key))
	holding := func(content string) string {
		return "FELIPE_APP_KEY_FILE=" + write(t, filepath.Join(t.TempDir(), "app.pem"), content)
	}
	const id = "FELIPE_APP_ID=7"
	for _, c := range []struct {
		environ []string
		want    string
	}{
		{[]string{id}, "FELIPE_APP_KEY_FILE is not set"},
		{[]string{holding(key)}, "FELIPE_APP_ID is not set"},
		{[]string{"FELIPE_APP_ID=" + line, holding(key)}, "FELIPE_APP_ID must be the App ID"},
		{[]string{id, "FELIPE_APP_KEY_FILE=/no/app.pem"}, "/no/app.pem: no such file or directory. Name the .pem"},
		{[]string{id, "FELIPE_APP_KEY_FILE=" + t.TempDir()}, "is a directory"},
		{[]string{id, "FELIPE_APP_KEY_FILE=" + key}, "not the key itself"},
		{[]string{id, "FELIPE_APP_KEY_FILE=" + encoded}, "not the key itself"},
		{[]string{id, holding("")}, "is empty: generate one"},
		{[]string{id, holding(line)}, "a client secret will not do"},
		{[]string{id, holding(key[:900])}, "cut short"},
		{[]string{id, holding(strings.ReplaceAll(key[:900], "RSA", "OPENSSH"))}, "an SSH key"},
		{[]string{id, holding(strings.ReplaceAll(key[:900], "RSA", "ENCRYPTED"))}, "passphrase"},
		{[]string{id, holding(strings.ReplaceAll(key[:900], "PRIVATE", "PUBLIC"))}, "is public"},
	} {
		_, err := load(t, "", c.environ...)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		} else if strings.Contains(err.Error(), line) || strings.Contains(err.Error(), encoded[100:140]) {
			t.Errorf("%q shows the key", c.want)
		}
	}
}
