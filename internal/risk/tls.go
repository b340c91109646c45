package risk

const (
	// becomes joins a setting to its value in code, YAML, a shell or a call.
	becomes = `‹q›?\]?\s*(?::=|=>|[:=,(]|\s)\s*‹q›?`
	on      = `(?:true|1|yes|on)\b`
	off     = `(?:false|0l?|no|off|none)\b`

	uncheckedCertificates = "turns off a check of certificates"
	uncheckedHostKeys     = "turns off a check of host keys"
)

var tlsRules = []rule{
	{what: uncheckedCertificates, pattern: newPattern(
		`(?i)(?:skip[_-]?(?:tls|ssl|cert\w*)[_-]?verif\w+|(?:insecure|tls|ssl)[_-]?skip[_-]?(?:tls[_-]?)?verify|`+
			`ssl[_-]no[_-]verify|disable[_-]?(?:ssl|tls|cert\w*)[_-]?verif\w+)`+becomes+on,
		`(?i)(?:reject_?unauthorized|strict[_-]?ssl|(?:ssl|tls|https)[_.-]?verify(?:_?(?:peer|host))?|check_hostname|`+
			`verify[_-]?(?:ssl|tls|certs?|certificates?|peer(?:_name)?|host(?:name)?)|validate_certs?)`+becomes+off,
		`(?:[(,]\s*|^\s*|\.)verify\s*=\s*(?:False|0)\b|‹q›verify‹q›\]?\s*(?:=>|[:=])\s*(?i:false)\b`,
		`\bssl:\s*\{\s*verify:\s*false|\bverify:\s*:verify_none|\bSSL_VERIFY_NONE\b|\bSSL::VERIFY_NONE\b`,
		`\bSslVerifyMode::NONE\b|\bssl\._create_unverified_context\b|--no-verify-ssl\b`,
		`--(?:insecure-skip-tls-verify|skip-tls-verify|tls-skip-verify)(?:\s|‹q›|$)`,
		`\b(?:setH|setDefaultH|\.h)ostnameVerifier\s*[({][^;]{0,80}?(?:->\s*true|return\s+true)`,
	), harmless: isAnotherKindOfVerifying},
	{what: uncheckedCertificates, pattern: newPattern(
		`(?:[^=!]=|:|\()\s*(?:ssl\.|‹q›)?CERT_NONE\b`,
		`(?i)(?:accept_?invalid_?(?:cert|hostname)\w*|allow_?invalid_?(?:cert|hostname)\w*|ignore_?https_?errors|`+
			`accept_?insecure_?certs|trust_?server_?certificate|trust_?all(?:_?cert\w*)?|tls_?insecure|`+
			`ssl_?insecure|allow_?insecure_?(?:tls|ssl))`+becomes+on,
		`--(?:no-check-certificate|ignore-certificate-errors|trusted-host)\b|(?i:-SkipCertificateCheck)\b`,
		`\b(?:NoopHostnameVerifier(?:\.INSTANCE|\()|ALLOW_ALL_HOSTNAME_VERIFIER|InsecureTrustManagerFactory\.INSTANCE|`+
			`TrustAllStrategy(?:\.INSTANCE|\()|DangerousAcceptAnyServerCertificateValidator|DisabledTrustEvaluator\()`,
		`\bcheckServerTrusted\s*\([^)]*\)[\w\s.:]*(?:\{\s*\}|=\s*Unit)`,
		`(?:Certificate\w*Callback)\s*\+?=[^;]{0,120}?(?:=>\s*true|return\s+true)`,
		`\bcheckServerIdentity\s*[:=]\s*\([^)]*\)\s*=>\s*(?:undefined|null|true|\{\s*\})`,
		`NSAllowsArbitraryLoads</key>\s*<true`,
	)},
	{what: uncheckedCertificates, pattern: newPattern(
		`\bcurl\s(?:[^\n|;&]*?\s)?(?:-[a-zA-Z]*k[a-zA-Z]*|--(?:proxy-)?insecure)(?:\s|‹q›|$)`,
		`‹q›curl‹q›,[^\n\])]*‹q›(?:-[a-zA-Z]*k[a-zA-Z]*|--insecure)‹q›`,
	)},
	{what: uncheckedCertificates, pattern: newPattern(`\bTCPConnector\([^)]*\bssl\s*=\s*False`)},
	{what: uncheckedHostKeys, pattern: newPattern(
		`(?i)(?:StrictHostKeyChecking|host_key_checking)`+becomes+off,
		`(?i)UserKnownHostsFile[= ]+/dev/null|\bverify_host_key\W+(?:never|false)\b|\bknown_hosts\s*=\s*None`,
		`\bInsecureIgnoreHostKey\(|\bPromiscuousVerifier\(|\bAcceptAllServerKeyVerifier\.`,
		`\bset_missing_host_key_policy\(\s*[\w.]*(?:AutoAdd|Warning)Policy`,
	)},
}

var otherVerifying = expression(`\b(?:jwt\.decode|def \w+)\(`)

// isAnotherKindOfVerifying reports whether a bare "verify" is a token's option or a function's own parameter.
func isAnotherKindOfVerifying(s *source, m match) bool {
	return otherVerifying().MatchString(s.lineBefore(m.start+1)) && !containsAny(m.of(s.lower), "ssl", "tls", "cert")
}

func findUncheckedTLS(s *source) []hit { return applyRules(s, tlsRules) }
