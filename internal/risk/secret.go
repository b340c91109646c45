package risk

import (
	"path"
	"slices"
	"strings"
)

// Credentials that their issuers mark with a prefix. The group is the part that must look random.
var issuedTokens = []pattern{
	newPattern(`\bgh[pousr]_([A-Za-z0-9]{30,})`, `\bgithub_pat_(\w{40,})`),
	newPattern(`\bgl(?:pat|dt|rt|ptt)-([\w-]{20,})`),
	newPattern(`\b(?:AKIA|ASIA)([A-Z0-9]{16})\b`),
	newPattern(`\b(?:AIza|GOCSPX-|ya29\.)([\w-]{28,})`),
	newPattern(`\b(?:xox[abeprs]|xapp)-[\d-]+([A-Za-z0-9-]{16,})`),
	newPattern(
		`hooks\.slack\.com/\w+/\w+/\w+/(\w{20,})`, `discord(?:app)?\.com/api/webhooks/\d+/([\w-]{40,})`),
	newPattern(`\b(?:[sr]k_(?:live|test)|whsec)_([A-Za-z0-9]{20,})`),
	newPattern(`\bsk-(?:(?:ant|proj|or|svcacct|admin)-(?:[a-z]+\d+-)?)?([\w-]{32,})`),
	newPattern(
		`\b(?:npm_|hf_|gsk_|r8_|xai-|pplx-|sbp_|lin_api_|ntn_|dapi|shp(?:at|ss)_|do[opr]_v1_|glsa_|rubygems_)`+
			`([A-Za-z0-9]{30,})`,
		`\bdckr_pat_([\w-]{24,})`),
	newPattern(
		`\b(?:pypi-Ag|hvs\.|sntrys_|tskey-[a-z]+-|AGE-SECRET-KEY-1)([\w-]{24,})`),
	newPattern(`\bSG\.([\w-]{20,}\.[\w-]{30,})`),
	newPattern(`\d{8,10}:AA([\w-]{32,})`), // Telegram
}

var (
	// A password stands in a URL, or after an option.
	inlinePassword = newPattern(
		`\b[a-zA-Z][\w+]*://[\w.%+-]*:([^\s/@:"'<>]{8,})@[\w\[]`,
		`--password[= ]‹q›?([^\s"']{8,})`)
	authorization = newPattern(`\b(?:Bearer|Basic) ([\w.+/=~-]{20,})`)
	signedToken   = newPattern(`\.eyJ[\w-]{10,}\.([\w-]{20,})`)

	namedValue = newPattern(
		`(?i)(?:key(?:_?base)?|secret|token|passw(?:or)?d|passphrase|pwd|_pass|credentials?|auth)(?:_?(?:\d|prod\w*|live))?` +
			`(?:‹q›?\]?\s*(?::\s*&?\w+\s*=|\[\]\s*=|\s+string\s*=|:=|=>|[:=]|>|"\s+value=)\s*|‹q›,\s*|\(|[ \t]+)` +
			`[@bru]?‹q›?([^\s"'<>,;\\` + "`" + `]{8,})`)
	// A name that ends in "key" or "token" is mostly something else.
	secretName = expression(
		`(?i)(?:api|access|secret|private|auth|signing|encryption|master|license|client|account|app|service|admin|` +
			`subscription|hmac|jwt|role|deploy|session|aes|crypto)[_.-]?key|secret|token|pass|pwd|credential|_auth\b|"auth"`)
	publicName = expression(
		`(?i)public|publishable|anon|site_?key|page_?token|next_?token|cursor|csrf|hash|digest|example|sample|` +
			`dummy|fake|mock|invalid|expired|address|contract`)
	passwordName = expression(`(?i)pass|pwd`)

	placeholder = expression(
		`(?i)example|sample|dummy|fake|placeholder|change[_-]?(?:me|it|this)|your|redacted|replace|insert|` +
			`passw|secret|xxxx|\*\*\*|\.\.\.|0{8}|12345678|abcdefg|(?:^|[_-])(?:test|mock|demo|dev|local)(?:[_-]|$)`)
	// A reference to a value that is kept elsewhere, a path, or a value that is public or encrypted.
	reference = expression(
		`^[$%{\[(#@/~.*&!-]|\$[{(]|\{\{|://|[(\[{]|^(?:pk_|phc_|0x|sha\d+[-:]|ssh-|arn:|vault:|eyJ)`,
		`^[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)+[!)]*$`)

	privateKeyStart = newPattern(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`, `Private-Lines: \d+`)
)

func isKeyStore(file string) bool {
	return slices.Contains([]string{".p12", ".pfx", ".jks", ".keystore"}, path.Ext(baseName(file))) &&
		!containsAny(baseName(file), "trust", "debug")
}

// scanSecrets returns the credentials that the change adds, and the value of every one that it shows.
func scanSecrets(edits []edit) (added []Finding, shown *secretSet) {
	shown = &secretSet{pieces: map[string]bool{}}
	hits := map[*source][]hit{}
	for _, e := range edits {
		for _, s := range []*source{e.before, e.after} {
			hits[s] = findSecrets(s)
			for _, h := range hits[s] {
				shown.add(h.key)
			}
		}
	}
	return introduced(edits, Secret, func(s *source) []hit { return hits[s] }), shown
}

// findSecrets reads comments and prose too. Each hit's key is the secret.
func findSecrets(s *source) []hit {
	var hits []hit
	add := func(value span, what string) {
		hits = append(hits, hit{span: value, what: what, key: value.of(s.text)})
	}
	for _, p := range issuedTokens {
		for _, m := range p.find(s, s.text) {
			if value := m.group.of(s.text); !isMadeUp(value) && !isWords(value) {
				add(m.group, "adds an access token")
			}
		}
	}
	for _, m := range privateKeyStart.find(s, s.text) {
		for _, row := range keyRows(s.text, m.end) {
			add(row, "adds a private key")
		}
	}
	for _, m := range inlinePassword.find(s, s.text) {
		if isPassword(m.group.of(s.text)) {
			add(m.group, "adds a password")
		}
	}
	for _, m := range slices.Concat(authorization.find(s, s.text), signedToken.find(s, s.text)) {
		if isRandom(m.group.of(s.text)) {
			add(m.group, "adds an access token")
		}
	}
	for _, m := range namedValue.find(s, s.text) {
		if isNamedSecret(s, m) {
			add(m.group, "adds a credential")
		}
	}
	return hits
}

func isNamedSecret(s *source, m match) bool {
	const longestName = 60
	start := m.start
	for start > max(0, m.start-longestName) && (isWordByte(s.text[start-1]) || s.text[start-1] == '-') {
		start--
	}
	name := s.text[max(0, start-1):m.group.start]
	value := m.group.of(s.text)
	isQuoted := strings.ContainsRune("\"'`", rune(name[len(name)-1]))
	isAssigned := strings.ContainsAny(name, "=:>")
	isProgram := s.language == cLike || s.language == python || s.language == php
	isVariable := isProgram && !isQuoted && !strings.HasSuffix(name, "=")
	switch {
	case isVariable || reference().MatchString(value):
		return false
	case isRandom(value):
		return secretName().MatchString(name) && !publicName().MatchString(name)
	}
	// People choose passwords that are not random. Those of tests and manuals open nothing.
	return isAssigned && (isQuoted || !isProgram) && !s.isTest && s.language != prose &&
		passwordName().MatchString(name) && !publicName().MatchString(name) && isPassword(value)
}

// keyRows returns the rows of encoded data that follow a private key's first line, however they are quoted.
func keyRows(text string, start int) []span {
	const longestKey, shortestRow, longestGap = 16000, 32, 120
	body := following(text, start, longestKey)
	body, _, _ = strings.Cut(body, "-----")
	var rows []span
	last := 0
	for _, run := range encodedRuns(body, 8) {
		if run.start > 0 && body[run.start-1] == '\\' {
			run.start++ // the n of \n
		}
		if run.start-last > longestGap {
			break
		}
		row := run.of(body)
		isLast := len(rows) > 0 && strings.HasSuffix(row, "=")
		if isLast || len(row) >= shortestRow && !isWords(row) && !isMadeUp(row) {
			rows = append(rows, span{start + run.start, start + run.end})
			last = run.end
		}
	}
	return rows
}

// encodedRuns returns the runs of base64 or hexadecimal characters that have at least a given length.
func encodedRuns(text string, shortest int) []span {
	var runs []span
	start := 0
	for i := 0; i <= len(text); i++ {
		if i < len(text) && (isWordByte(text[i]) || text[i] == '+' || text[i] == '/' || text[i] == '=') {
			continue
		}
		if i-start >= shortest {
			runs = append(runs, span{start, i})
		}
		start = i + 1
	}
	return runs
}

func isMadeUp(value string) bool {
	const fewestDistinct = 6
	distinct := map[rune]bool{}
	for _, r := range value {
		distinct[r] = true
	}
	return len(distinct) < fewestDistinct || placeholder().MatchString(value)
}

// isRandom reports whether a value looks as if a machine drew it.
func isRandom(value string) bool {
	const shortest = 16
	isOneWord := !strings.ContainsAny(value, "_-./") && value != strings.ToLower(value) && value != strings.ToUpper(value)
	mixesKinds := strings.ContainsAny(value, "0123456789") || isOneWord
	return len(value) >= shortest && mixesKinds && !isWords(value) && !isMadeUp(value)
}

// isPassword reports whether a value looks chosen to be hard to guess.
func isPassword(value string) bool {
	if reference().MatchString(value) || isMadeUp(value) {
		return false
	}
	hasDigit := strings.ContainsAny(value, "0123456789")
	hasCases := value != strings.ToLower(value) && value != strings.ToUpper(value)
	return isRandom(value) || hasDigit && hasCases && (strings.ContainsAny(value, "!#$%&*@^?+") || !isWords(value))
}

// isWords reports whether most of a value is in runs of letters that could be spoken, as a name's are.
func isWords(value string) bool {
	const mostNumbers = 2
	if len(number().FindAllString(value, mostNumbers+1)) > mostNumbers && !strings.ContainsAny(value, "_-./") {
		return false
	}
	spoken := 0
	for _, word := range letterRun().FindAllString(value, -1) {
		if !unspeakable().MatchString(word) {
			spoken += len(word)
		}
	}
	separators := len(value) - len(strings.NewReplacer("_", "", "-", "", ".", "", "/", "").Replace(value))
	return 10*spoken >= 7*(len(value)-separators)
}

var (
	number    = expression(`\d+`)
	letterRun = expression(`[A-Z]?[a-z]{3,}|[A-Z]{3,}(?:\b|_)|[A-Z][aeiounfsty]`)
	// No vowel, too many consonants in a row, hexadecimal digits, or longer than words are.
	unspeakable = expression(`(?i)^[^aeiouy]{4,}$|[^aeiouy_]{5}|^[a-f]+$|^.{15}`)
)
