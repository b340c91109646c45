package risk

import (
	"encoding/base64"
	"strings"
)

var (
	secretKind = expression(`(?m)^kind:\s*["']?Secret["']?\s*$`)
	secretData = expression(`(?m)^(?:data|stringData):\s*\n(?:[ \t].*\n?)+`)
	dataEntry  = expression(`(?m)^[ \t]+[\w.-]+:[ \t]*["']?([^\s"']+)`)
	// A Secret often holds settings too.
	settingName = expression(`(?i)(?:(?:\b|_)(?:id|model|version|region|bucket|channel|name)|(?-i:[a-z]Id)):`)
	hostName    = expression(`^[a-z\d.-]+\.[a-z]+(?::\d+)?$`)
)

// kubernetesSecrets finds the values of a Secret that look like credentials. Their names need not say so.
func kubernetesSecrets(s *source) []span {
	if !strings.Contains(s.text, "Secret") {
		return nil
	}
	var values []span
	start := 0
	for document := range strings.SplitAfterSeq(s.text, "\n---") {
		if secretKind().MatchString(document) {
			for _, block := range secretData().FindAllStringIndex(document, -1) {
				values = append(values, credentialsIn(s.text, span{start + block[0], start + block[1]})...)
			}
		}
		start += len(document)
	}
	return values
}

func credentialsIn(text string, block span) []span {
	var values []span
	for _, at := range dataEntry().FindAllStringSubmatchIndex(block.of(text), -1) {
		value := span{block.start + at[2], block.start + at[3]}
		name, plain := text[block.start+at[0]:value.start], decodedText(value.of(text))
		isSetting := settingName().MatchString(name) && !containsAny(strings.ToLower(name), "secret", "session") ||
			hostName().MatchString(plain)
		if !isSetting && !strings.ContainsAny(plain, " \n") && isPassword(plain) {
			values = append(values, value)
		}
	}
	return values
}

// decodedText is what a value says in base64, or the value itself if that is no text.
func decodedText(value string) string {
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && isASCIIText(decoded) {
		return strings.TrimSpace(string(decoded))
	}
	return value
}

// isEncodedPlaceholder reports whether a value is "changeme" or the like, in base64.
func isEncodedPlaceholder(value string) bool {
	plain := decodedText(value)
	return plain != value && isMadeUp(plain) && isWords(plain)
}

func isASCIIText(raw []byte) bool {
	return !strings.ContainsFunc(string(raw), func(r rune) bool { return r > '~' || r < ' ' && r != '\n' })
}
