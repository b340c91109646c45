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
	newPattern(`django-insecure-([^\s"']{40,})`),
	newPattern(`LS0tLS1CRUdJTi(?:BSU0EgUFJJVk|BQUklWQVRF|BFQyBQUklW|` +
		`BPUEVOU1NI)([\w+/]{100,})`), // a private key in base64
	newPattern(`\d{8,10}:AA([\w-]{32,})`), // Telegram
}

// typeAndEquals is what stands between a name and its value in a declaration.
const typeAndEquals = `(?::\s*(?:&(?:'static )?)?\w+(?:\[\w+\]|\?|\s*\|\s*\w+)?|\{[ gets;]+\}|\[\]|\s+string)\s*=`

var (
	// A password stands in a URL, or after an option.
	inlinePassword = newPattern(
		`\b[a-zA-Z][\w+]*://[\w.%+-]*:([^\s/@:"'<>]{8,})@[\w\[]`,
		`--password[= ]‹q›?([^\s"']{8,})`)
	// Or it is the second of a pair, or a command takes it.
	placedPassword = newPattern(
		`\bcurl\s[^\n|;]*?(?:-u|--user)\s+["']?[\w.@-]*:([^\s"']{8,})`,
		`\b(?:mysql\w*\s[^\n|;]*?-p|(?:login|sshpass)\s(?:[^\n|;]*?\s)?-p\s*)["']?([^\s"']{8,})`,
		`\bredis-cli\s(?:[^\n|;]*?\s)?-a\s+["']?([^\s"']{8,})`,
		`\w:([^\s/@:"']{8,})@tcp\(`,
		`\bgetConnection\([^\n,()]+,[^\n,()]+,\s*"([^\s"]{8,})"`,
		`(?i)\bidentified\s+by\s+'([^\s']{8,})'`,
		`(?:\bauth\s*=\s*|(?i:basic_?auth|credentials?|\blogin))\(\s*[^\n,()]+,\s*["']([^\s"']{8,})["']`)
	authorization = newPattern(
		`\b(?:Bearer|Basic|[tT]oken) ([\w.+/=~-]{20,})`,
		`https://([\w-]{32,})@[\w-]+\.[\w.-]+/[\w.-]*[a-z]`, // a path of digits is an error tracker's, and public
		`[?&](?:key|sig)=([\w%-]{24,})`,
		`\bAC[0-9a-f]{32}["'],\s*["']([0-9a-f]{32})\b`, // Twilio's account, and then its token
		`"([^\s"]{20,})",\s*forHTTPHeaderField:\s*"[\w-]*(?i:api-?key|token|authorization)"`,
		`(?i:api_?keys|secrets|(?:auth|access|api)_?tokens)["']?\s*[:=]\s*\[\s*["']([^\s"']{20,})["']`,
		`\becho\s+["']?([\w-]{20,})["']?\s*\|[^\n]*(?:--password-stdin|--with-token)`,
		`\b(?:jwt\.(?:sign|verify|encode|decode)|createHmac)\([^\n]*?,\s*["']([^\s"']{16,})["']`)
	signedToken = newPattern(`\.eyJ[\w-]{10,}\.([\w-]{20,})`)

	namedValue = newPattern(
		`(?i)(?:key(?:_?base)?|secret|token|passw(?:or)?d|passphrase|pwd|(?:\b|_)pass|credentials?|` +
			`auth)(?:_?(?:\d|prod\w*|live))?` +
			`(?:\\?‹q›?[\])]?\s*(?:` + typeAndEquals + `|:=|=>|[:=]|>|"\s+value=|\svalue:)\s*|` +
			`‹q›,\s*|\(|[ \t]+)` +
			`(?:(?:\[\]byte|String::from|Buffer\.from|Secret\w*)\()?[@bru]?\\?‹q›?([^\s"'<>,;\\` + "`" + `]{8,})`)
	// What a program takes when the environment has no value.
	fallbackValue = newPattern(
		`(?:KEY|SECRET|TOKEN|PASSWORD)(?:(?:‹q›?[\])]?\s*(?:\|\||\?\?|\?:|or|\{)\s*)‹q›|:-)([^\s"'}` + "`" + `]{8,})`)
	// A name and its value stand apart, in a declaration of an option or in a file of properties.
	declaredValue = newPattern(
		`(?i)(?:key|secret|token|passw(?:or)?d)(?:"\s*\{[^{}]{0,200}?|‹q›?[,:][^\n]{0,80}?)`+
			`\bdefault\s*=\s*["']([^\s"']{8,})["']`,
		`(?i)(?:key|secret|token|password)</key>\s*<string>([^\s<]{8,})<`,
		`(?:KEY|SECRET|TOKEN|PASSWORD)",\s*"\\"([^\s"\\]{8,})`)
	// Django draws its key from these characters, brackets among them.
	djangoKey = newPattern(`\bSECRET_KEY\s*=\s*["']([a-zA-Z0-9!@#$%^&*()_=+-]{45,})["']`)
	railsKey  = expression(`\A[0-9a-f]{32}\b`)
	// A name that ends in "key" or "token" is mostly something else.
	secretName = expression(
		`(?i)(?:api|access|secret|private|auth|signing|encryption|master|license|client|account|app|service|admin|` +
			`subscription|hmac|jwt|role|deploy|session|aes|crypto)[_.-]?key|secret|token|pass|pwd|credential|` +
			`(?:\b|_)auth\b`)
	// But a service's name may stand before "key", so a long value counts unless the key is one for looking up.
	serviceKey = expression(`[A-Za-z0-9][_-](?:KEY|key)|[a-z]Key`)
	lookupKey  = expression(
		`(?i)cache|stor|sort|partition|idempot|primary|foreign|row|item|object|file|query|lock|host|gpg|pgp|rout|` +
			`message|trans|project|cookie|node|block|state|event|pub|font|image|asset|index|unique|kms`)
	publicName = expression(
		`(?i)public|publishable|anon|site_?key|page_?token|next_?token|cursor|csrf|hash|digest|example|sample|` +
			`dummy|fake|mock|invalid|expired|address|contract`)
	passwordName = expression(`(?i)pass|pwd`)

	privateKeyStart = newPattern(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`, `Private-Lines: \d+`)
	// The private part of a JSON Web Key.
	webKey = newPattern(`"[dk]"\s*:\s*"([\w-]{40,})"`)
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
	for _, m := range webKey.find(s, s.text) {
		if strings.Contains(s.around(m.start), `"kty"`) && isRandom(m.group.of(s.text)) {
			add(m.group, "adds a private key")
		}
	}
	for _, value := range kubernetesSecrets(s) {
		add(value, "adds a credential")
	}
	for _, m := range inlinePassword.find(s, s.text) {
		if isPassword(m.group.of(s.text)) {
			add(m.group, "adds a password")
		}
	}
	for _, m := range placedPassword.find(s, s.text) {
		if value := m.group.of(s.text); isPassword(value) && (isRandom(value) || !isForShow(s)) {
			add(m.group, "adds a password")
		}
	}
	for _, m := range slices.Concat(authorization.find(s, s.text), signedToken.find(s, s.text)) {
		if value := m.group.of(s.text); isRandom(value) && !isReference(value) {
			add(m.group, "adds an access token")
		}
	}
	for _, value := range frameworkKeys(s) {
		if isRandom(value.of(s.text)) {
			add(value, "adds a credential")
		}
	}
	named := slices.Concat(namedValue.find(s, s.text), fallbackValue.find(s, s.text), declaredValue.find(s, s.text))
	for _, m := range named {
		if isNamedSecret(s, m) {
			add(m.group, "adds a credential")
		} else if inner, found := nameInValue(s, m); found && isNamedSecret(s, inner) {
			add(inner.group, "adds a credential")
		}
	}
	return hits
}

// frameworkKeys finds the keys that Rails and Django generate for a project.
func frameworkKeys(s *source) []span {
	var keys []span
	if at := railsKey().FindStringIndex(s.text); at != nil && path.Ext(s.path) == ".key" {
		keys = append(keys, span{at[0], at[1]})
	}
	for _, m := range djangoKey.find(s, s.text) {
		if !strings.HasPrefix(m.group.of(s.text), "django-insecure-") { // which is among issuedTokens
			keys = append(keys, m.group)
		}
	}
	return keys
}

// nameInValue looks again where a value is itself a name, as after "credentials:" or "auth(".
func nameInValue(s *source, m match) (match, bool) {
	from := m.group.start
	at := namedValue[0]().regexp.FindStringSubmatchIndex(following(s.text, from, m.group.end-from+lookAround))
	if at == nil || from+at[0] >= m.group.end {
		return match{}, false
	}
	return match{span: span{from + at[0], from + at[1]}, group: span{from + at[2], from + at[3]}}, true
}

func isNamedSecret(s *source, m match) bool {
	const longestName, shortestKey = 60, 30
	start := m.start
	for start > max(0, m.start-longestName) && (isWordByte(s.text[start-1]) || s.text[start-1] == '-') {
		start--
	}
	name := s.text[max(0, start-1):m.group.start]
	value := m.group.of(s.text)
	isQuoted := strings.ContainsRune("\"'`", rune(name[len(name)-1]))
	isAssigned := strings.ContainsAny(name, "=:>|?{")
	isProgram := s.language == cLike || s.language == python || s.language == php
	isVariable := isProgram && !isQuoted && !strings.HasSuffix(name, "=")
	switch {
	case isVariable || isReference(value) || isEncodedPlaceholder(value):
		return false
	case isRandom(value):
		isServiceKey := len(value) >= shortestKey && !s.isTest && serviceKey().MatchString(name) &&
			!lookupKey().MatchString(name)
		return (isServiceKey || secretName().MatchString(name)) && !publicName().MatchString(name)
	}
	return isAssigned && (isQuoted || !isProgram) && !isForShow(s) &&
		passwordName().MatchString(name) && !publicName().MatchString(name) && isPassword(value)
}

// isForShow reports whether a file is a test or a manual, where a password that somebody chose opens nothing.
func isForShow(s *source) bool { return s.isTest || s.language == prose }
