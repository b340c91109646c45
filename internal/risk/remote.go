package risk

const (
	runsDownload = "runs what it downloads"
	sendsSecrets = "sends the environment or a credential file away"

	downloader = `\b(?:curl|wget|(?i:iwr|irm|Invoke-WebRequest|Invoke-RestMethod))\b`
	sender     = `(?:` + downloader + `|\b(?:nc|ncat|netcat|socat|sendmail|mailx?|ssh)\s)`
	launcher   = `(?:(?:sudo|env)\s+(?:-u\s+\w+\s+|-\w+\s+)*)?(?:\w+=\S*\s+)*(?:/[\w/]+/(?:env\s+)?)?`
	// Given a program of its own, as in "python -m json.tool", an interpreter reads the pipe as data.
	interpreter = launcher + `(?:(?:(?:ba|z|da|k|fi|a)?sh|"?\$\{?SHELL\}?)` +
		`(?:\s+-[a-bd-z-]|(?:\s+-)?\s*(?:$|[;&|)>"'` + "`" + `])|\s+-\s|\s+/dev/stdin|\s+\d>)|` +
		`(?:python[\d.]*|node|ruby|perl|php|pwsh|powershell)(?:\s+--?(?:\s|$)|[ \t]*(?:$|[;&|)"']))|` +
		`(?i:iex|Invoke-Expression)\b)`

	wholeEnvironment = `(?:env|printenv|set|export\s+-p)`
	credentialFile   = `(?:\.aws/credentials|\.aws\b/?|\.ssh/id_[a-z0-9]+|\.ssh\b/?|\.netrc|\.npmrc|\.pypirc|` +
		`\.git-credentials|\.kube/config|\.docker/config\.json|\.config/(?:gh|gcloud)[\w/.]*|/etc/(?:shadow|passwd)|` +
		`service[-_]?account[\w-]*\.json|credentials\.json|\.pgpass|` +
		`/proc/\w+/environ|\.env(?:\.prod\w*|\.local)?)(?:[\s"');|]|$)`
)

var remoteRules = []rule{
	{what: runsDownload, pattern: newPattern(
		downloader+`(?:[^\n;&]|&[^&\s]|\|\s*\n)*?[^|]\|\s*`+interpreter,
		`(?:\b(?:(?:ba|z|da|k)?sh|source|python[\d.]*|ruby|node|perl)|`+
			`(?:^|\s)\.)\s+(?:-\w+\s+)*(?:<\s*)?<\(\s*`+downloader,
		`(?:\b(?:(?:ba|z|da|k)?sh|python[\d.]*|ruby|node|perl)\s+(?:-\w*[ce]|<<<)|\beval)\s+\\?["']?(?:\$+\(|`+
			``+"`"+`)\s*`+
			downloader,
		`(?i)\b(?:iex|Invoke-Expression)\b[^\n]*?(?:DownloadString|`+downloader+`)`,
		`(?i)\.DownloadString\([^\n]*\|\s*(?:iex|Invoke-Expression)\b`,
		`\b(?:fetch|axios\.get)\([^;]*?\.then\(\s*(?:eval\b|\(?\w+\)?\s*=>\s*(?:eval|new Function)\()`,
		`\bdeno\s+run\s+(?:-\S+\s+)*https?://|\b(?:import\(|(?:include|require)(?:_once)?[ (])\s*‹q›https?://`,
		`\bsource\(["']https?://[^\s"']*\.[rR]["']|\bURLClassLoader\([^;\n]*\bURL\("https?://`,
		`\b(?:ba)?sh\s+-i\s[^\n]*/dev/tcp/|\b(?:nc|ncat)\s[^\n]*-e\s+/bin/`, // a shell for the other end
	)},
	{what: runsDownload, pattern: newPattern(
		downloader+`\s[^\n;&|]*`, `\burlretrieve\([^\n]*`, `^ADD\s+https?://[^\n]*`,
	), harmless: func(s *source, m match) bool { return !isRunAfterSaving(s, m) }},
	{what: runsDownload, pattern: writesFile, harmless: func(s *source, m match) bool {
		return !fetches().MatchString(s.around(m.start)) || !isRunLater(s, m.end, m.group.of(s.code))
	}},
	{what: runsDownload, pattern: writesToVariable, harmless: func(s *source, m match) bool {
		return !fetches().MatchString(s.around(m.start)) || !isVariableRunLater(s, m.end, m.group.of(s.code))
	}},
	{what: sendsSecrets, pattern: newPattern(
		`(?:^|[;&("':]|\bRUN|\bthen|\bdo)\s*@?`+wholeEnvironment+`\s*\|(?:[^|\n][^\n;]*?\|)?\s*`+sender,
		sender+`[^\n;|]*?(?:[$<]\(|`+"`"+`)\s*`+wholeEnvironment+`\s*(?:[)`+"`"+`]|`+
			`\|\s*(?:base64|gzip|jq|tr|sort|xxd))`,
		`\b(?:cat|tar|base64|zip|gzip)\s[^\n;|&]*?`+credentialFile+`(?:[^\n;&]*?\|)?\s*`+sender,
		sender+`[^\n;|]*?(?:@|<\s*|(?:-T|--upload-file|--post-file|--body-file|-InFile)[= ]|`+
			`\$\((?:cat|base64)\s[^)\n]*?)`+
			`"?[\w$~{}/.]*?`+credentialFile,
		`(?i)\b(?:Get-ChildItem|gci|dir)\s+env:[\s)|][^\n]*`+sender,
		sender+`[^\n]*toJSON\(secrets\)`,
		`\b(?:env|printenv)\s*>\s*/dev/(?:tcp|udp)/`,
	)},
	{what: sendsSecrets, pattern: newPattern(
		`\b(?:scp|rsync)\s+(?:-[a-hj-zA-Z]+\s+)*"?[\w$~{}/.]*?`+credentialFile+`\s*"?[\w$@.{}-]+:`,
		`\b(?:aws s3|gsutil) (?:cp|sync)\s+"?[\w$~{}/.]*?`+credentialFile+`\s*"?(?:s3|gs):`,
	)},
	{what: sendsSecrets, pattern: newPattern(
		`\b(?:env|printenv)\s*>\s*([\w/.$-]+)`,
	), harmless: func(s *source, m match) bool {
		rest := following(s.code, m.end, reach)
		return !containsAny(rest, "@"+m.group.of(s.code), "-T "+m.group.of(s.code), "file="+m.group.of(s.code))
	}},
}

var (
	download = newPattern(
		`\bfetch\(|\b(?:requests|httpx|axios|https?|HTTParty|Faraday)\.(?i:get|post)\(|\burlopen\(|\baxios\(`,
		`\bNet::HTTP\.get|\bURI\.open\(|\bopen\(‹q›https?:|`+
			`\b(?:session|[cC]lient)\.(?i:get)\(\s*(?:\w*(?i:url)|f?‹q›http)`,
		`\bfile_get_contents\(\s*(?:‹q›https?:|\$url)|\.(?:Get(?:String|ByteArray)Async|Download(?:String|Data))\(`,
		`\.openStream\(|\$\(\s*(?:curl|wget)\b|\breqwest::(?:blocking::)?get\(|\b(?:Req|HTTPoison)\.get!?\(`)

	secretsAtHand = newPattern(
		`\b(?:process\.env|os\.environ|processInfo\.environment)\b|\$_ENV\b`,
		`\b(?:os\.Environ|System\.getenv|getenv|GetEnvironmentVariables|env::vars|Deno\.env\.toObject)\(\)`,
		`\bENV\.(?:to_h|to_hash|to_a|to_json|inspect)\b|[(,:]\s*ENV\s*\)`,
		`\$\(\s*(?:env|printenv)\s*(?:\)|\|\s*base64)|\$\(\s*(?:cat|base64)\s[^)\n]*?`+credentialFile,
		`‹q›\.(?:aws|ssh)‹q›\s*[,/]\s*‹q›(?:credentials|id_\w+)‹q›`,
		`(?i:open|read\w*|file_get_contents|Path)\([^\n]{0,80}?(?:`+credentialFile+`|‹q›id_(?:rsa|ed25519)‹q›)`)

	sends = newPattern(
		`\b(?:fetch|urlopen|axios|sendBeacon|Request|NewRequest(?:WithContext)?)\(`,
		`\b(?:requests|httpx|axios|got|ky|https?|HTTP|Faraday|HTTParty|Http|\w*[cC]lient|session)(?:\.|::)`+
			`(?i:post|put|patch|request)\w*\(`,
		`\b(?:requests|httpx|axios|https?)\.(?i:get)\(|\.(?:POST|PUT)\(|\b(?:curl|wget)\s`,
		`\b(?:req|request|xhr|sock|socket|ws|conn)\.(?:write|end|send|sendall)\(|\bCURLOPT_POSTFIELDS,`,
		`\.post\([^\n]*?\)\s*\.(?:json|body|form)\(`, `\.(?:json|body|form)\(&`)

	// A variable of the environment, or a setting among others, is no more than the program needs.
	onePart     = expression(`\A\s*(?:\[|\??\.|\s(?:as|in)\s)`)
	wholeMethod = expression(`\A\.(?:copy|items|read\w*|encode|decode|toString|to_\w+|dump|join|collect)\b`)
	forAChild   = expression(`\b(?:subprocess\.\w+|spawn\w*|exec\w*|Popen)\(|\.Env\s*=|\}\s*=\s*$`)

	remoteFlows = []flow{
		{what: runsDownload, sinks: findRuns, life: nearLines, origins: func(s *source) []span {
			return spansOf(download.find(s, s.code))
		}},
		{
			what: sendsSecrets, sinks: findSends, life: nearLines, origins: findSecretsAtHand,
			isPart: isOnePart, interpolated: true,
		},
	}
)

func findRemoteCode(s *source) []hit {
	hits := applyRules(s, remoteRules)
	for _, f := range remoteFlows {
		hits = append(hits, f.find(s)...)
	}
	return hits
}

func findSends(s *source) []match { return sends.find(s, s.code) }

func isOnePart(rest string) bool {
	rest = following(rest, 0, 20)
	return onePart().MatchString(rest) && !wholeMethod().MatchString(rest)
}

func findSecretsAtHand(s *source) []span {
	var found []span
	for _, m := range secretsAtHand.find(s, s.code) {
		if !isOnePart(s.code[m.end:]) && !forAChild().MatchString(s.lineBefore(m.start)) {
			found = append(found, m.span)
		}
	}
	return found
}
