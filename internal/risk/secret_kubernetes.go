package risk

import (
	"encoding/base64"
	"strings"
)

var (
	secretKind = expression(`(?m)^kind:\s*["']?Secret["']?\s*$`)
	secretData = expression(`(?m)^(?:data|stringData):\s*\n(?:[ \t].*\n?)+`)
	dataEntry  = expression(`(?m)^[ \t]+[\w.-]+:[ \t]*["']?([^\s"']+)`)
	hostName   = expression(`^[a-z\d.-]+\.[a-z]+(?::\d+)?$`)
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
		plain := value.of(text)
		if decoded, err := base64.StdEncoding.DecodeString(plain); err == nil && isASCIIText(decoded) {
			plain = strings.TrimSpace(string(decoded))
		}
		if !strings.ContainsAny(plain, " \n") && !hostName().MatchString(plain) && isPassword(plain) {
			values = append(values, value)
		}
	}
	return values
}

func isASCIIText(raw []byte) bool {
	return !strings.ContainsFunc(string(raw), func(r rune) bool { return r > '~' || r < ' ' && r != '\n' })
}
