package risk

import "strings"

const (
	// becomes joins a setting to its value in code, YAML, a shell or a call.
	becomes = `‹q›?[\]}]?\s*(?::=|=>|[:=,(]|\s)\s*‹q›?`
	on      = `(?:true|1|yes|on|!0)\b`
	off     = `(?:false|0l?|no|off|!1)\b`
	// agrees is the body of a callback that accepts whatever it is given.
	agrees = `(?:[=-]>\s*true|return\s+true|\{\s*\$true)`

	uncheckedCertificates = "turns off a check of certificates"
	uncheckedHostKeys     = "turns off a check of host keys"
)

var tlsRules = []rule{
	// Settings that are off.
	{what: uncheckedCertificates, pattern: newPattern(
		`(?i)(?:reject_?unauthorized|strict[_-]?ssl|(?:ssl|tls|https)[_.-]?verify(?:_?(?:peer|host))?|check_hostname|` +
			`verify[_-]?(?:ssl|tls|certs?|certificates?|peer(?:_name)?|host(?:name)?)|validate_certs?|` +
			`validatesDomainName|ssl_verify_mode)(?:\s*:\s*(?:bool|boolean))?` + becomes + off,
	), harmless: func(s *source, m match) bool { return negates().MatchString(s.lineBefore(m.start)) }},
	// Settings that are on.
	{what: uncheckedCertificates, pattern: newPattern(
		`(?i)(?:skip[_-]?(?:tls|ssl|cert\w*)[_-]?(?:verif|valid|check)\w*|ssl[_-]no[_-]verify|`+
			`(?:insecure|tls|ssl)[_-]?skip[_-]?(?:tls[_-]?)?verify|`+
			`disable[_-]?(?:ssl|tls|cert\w*)[_-]?(?:verif|valid)\w+)`+becomes+on,
		`(?i)(?:(?:accept|allow)_?invalid_?(?:cert|hostname)\w*|ignore_?(?:https|ssl|cert\w*)_?errors|`+
			`accept_?insecure_?certs|trust_?server_?certificate|trust_?all(?:_?cert\w*)?|(?:tls|ssl)[_.]?insecure|`+
			`allow_?insecure_?(?:tls|ssl)|ssl\.allowall)`+becomes+on,
		`NSAllowsArbitraryLoads</key>\s*<true|\bGOINSECURE=[^\s"']`,
	)},
	// Names that mean other things too.
	{what: uncheckedCertificates, pattern: newPattern(
		`(?:[(,{]\s*|^\s*|\.)(?:verify|VERIFY)\s*(?:=\s*(?:False|0)|:\s*false)\b`,
		`‹q›verify‹q›\]?\s*(?:=>|[:=])\s*(?i:false)\b|\bsetdefault\(‹q›verify‹q›,\s*False`,
		`(?i)\binsecure‹q›?\s*[:=]\s*‹q›?true\b`,
	), harmless: isAnotherKindOfVerifying},
	{what: uncheckedCertificates, pattern: newPattern(
		`\b(?:TCPConnector|(?:session|client)\.(?:get|post|put|request|ws_connect))\([^)]*\bssl\s*=\s*False`,
		`\btarget:\s*[^{}]*\bsecure:\s*false`, // a development server's proxy
	)},
	// Modes and helpers.
	{what: uncheckedCertificates, pattern: newPattern(
		`(?:[^=!]=|:|\()\s*(?:ssl\.|‹q›)?CERT_NONE\b|\bssl_cert_reqs\s*=\s*(?:None|‹q›none)`,
		`\bhackney:\s*\[:insecure|\bssl\.endpoint\.identification\.algorithm‹q›?(?:=$|\s*[:=,]\s*(?:""|''))`,
		`\bverify:\s*:verify_none|\bSSL_VERIFY_NONE\b|\bSSL::VERIFY_NONE\b|\bSslVerifyMode::NONE\b`,
		`(?i)\bsslmode=no-verify|\btls=skip-verify|verif\w*[_.-]mode‹q›?\s*[:=]\s*‹q›?(?-i:none)\b`,
		`\b(?:CURL|REQUESTS)_CA_BUNDLE‹q›?\]?\s*[:=]\s*(?:""|'')`,
		`\bssl\._create_unverified_context\b|\bwithoutVerifying\(|\b(?:useR|r)elaxedHTTPSValidation\(`,
		`\b(?:NoopHostnameVerifier(?:\.INSTANCE|\()|ALLOW_ALL_HOSTNAME_VERIFIER|InsecureTrustManagerFactory\.INSTANCE|`+
			`Trust(?:All|SelfSigned)Strategy(?:\.INSTANCE|\()|DangerousAcceptAnyServerCertificateValidator|`+
			`DisabledTrustEvaluator\()`,
	)},
	// Callbacks that check nothing.
	{what: uncheckedCertificates, pattern: newPattern(
		`\b(?:setH|setDefaultH|h)ostnameVerifier\s*[({][^;]{0,80}?`+agrees,
		`\b(?:loadTrustMaterial\(|\w*Certificate\w*Callback\s*\+?=)[^;]{0,120}?`+agrees,
		`\bverify\([^)]*SSLSession[^)]*\)\s*\{\s*return\s+true`,
		`\bcheckServerTrusted\s*\([^)]*\)[\w\s.:]*(?:\{\s*\}|=\s*Unit)`,
		`\bcheckServerIdentity\s*[:=]\s*\([^)]*\)\s*=>\s*(?:undefined|null|true|\{\s*\})`,
		`\bcheckServerIdentity(?::\s*function\s*)?\([^)]*\)\s*\{\s*(?:return(?: undefined| null)?;?\s*)?\}`,
		`\(\w+,\s*\w*[cC]ert\w*,\s*chain,\s*\w+\)\s*(?:=>\s*\{\s*)?`+agrees,
		`\bonReceivedSslError\([^)]*\)\s*\{\s*\w+\??\.proceed\(|‹q›certificate-error‹q›[^}]*\(true\)`,
	)},
	{what: uncheckedCertificates, pattern: newPattern(
		`\bURLCredential\(trust:`,
	), harmless: func(s *source, m match) bool { return containsAny(s.around(m.start), "evaluate", "pinn") }},
	// Commands.
	{what: uncheckedCertificates, pattern: newPattern(
		`--(?:(?:insecure-)?skip-tls-verify|tls-skip-verify|no-verify-ssl|insecure-registry)(?:[\s=]|‹q›|$)(?:false)?`,
		`--(?:no-check-cert(?:ificate)?|(?:unsafely-)?ignore-certificate-errors|trusted-host|verify=(?:no|false))\b`,
		`(?i:-SkipCertificateCheck)\b|\bgrpcurl\s[^\n|;&]*-insecure\b|\binsecure["']?\s*>+\s*\S*\.curlrc`,
		`\bcurl\s(?:[^\n|;&]*?\s)?(?:-[a-zA-Z]*k[a-zA-Z]*|--(?:proxy-)?insecure)(?:\s|‹q›|$)`,
		`\b(?:argocd|oc|oras|crane|newman|openstack|govc|vault|mc)\s[^\n|;&]*?--insecure(?:\s|‹q›|$)`,
		`‹q›curl‹q›,[^\n\])]*‹q›(?:-[a-zA-Z]*k[a-zA-Z]*|--insecure)‹q›`,
	), harmless: func(s *source, m match) bool {
		isOff := strings.HasSuffix(m.of(s.code), "verify=false") && !strings.HasPrefix(m.of(s.code), "--verify")
		return isOff || declaresOption().MatchString(s.lineBefore(m.start))
	}},
	{what: uncheckedHostKeys, pattern: newPattern(
		`(?i)(?:StrictHostKeyChecking|host_key_checking)`+becomes+off,
		`(?i)UserKnownHostsFile[= ]+/dev/null|\bverify_host_key\W+(?:never|false)\b`,
		`\b(?:known_hosts|hostkeys)\s*=\s*None|\bhostVerifier:[^;]{0,40}?`+agrees,
		`\bInsecureIgnoreHostKey\(|\bPromiscuousVerifier\(|\bAcceptAllServerKeyVerifier\.`,
		`\bHostKeyCallback\W[^{}]*\berror\s*\{\s*return nil`,
		`\bset_missing_host_key_policy\(\s*[\w.]*(?:AutoAdd|Warning)Policy`,
	)},
}

var (
	negates        = expression(`(?i)(?:skip|disable|ignore|insecure|no)[_-]?\z`)
	declaresOption = expression(`(?i)(?:add_argument|\.option|flag\w*)\([^()]*\z`)
	otherVerifying = expression(`\b(?:jwt\.decode|def \w+)\(`)
)

// isAnotherKindOfVerifying reports whether a setting has nothing to do with a connection, or is a function's own
// and stays there.
func isAnotherKindOfVerifying(s *source, m match) bool {
	around := s.around(m.start)
	isRequestOption := strings.ContainsAny(m.of(s.code), `"'`) && containsAny(around, "kwargs", "timeout")
	connects := isRequestOption || containsAny(around,
		"http", "url", "uri", "ssl", "tls", "cert", "request", "session", "client", "provider", "get(", "post(", "boto")
	isPassedOn := strings.Contains(around, "verify=verify")
	return !connects || otherVerifying().MatchString(s.lineBefore(m.start+1)) && !isPassedOn
}

func findUncheckedTLS(s *source) []hit { return applyRules(s, tlsRules) }
