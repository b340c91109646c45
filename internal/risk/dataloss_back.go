package risk

var (
	wayBackPath = expression(
		`(?i)(?:^|[/._-])(?:down|downgrade|rollback|undo|revert)\.\w+$|(?:^|/)(?:down|rollbacks?|undo|revert)/`,
		`(?:^|/)U[\d._]+__[^/]*\.sql$`) // Flyway

	// A comment that divides a file. The group is set for the way back.
	direction = newPattern(
		`(?i)^[ \t]*(?:--|#)+[ \t]*(?:\+goose |\+migrate |migrate:|!|//@)?(?:up|(down|undo|rollback))s?` +
			`(?: migration| notransaction| transaction:\w+)?[ \t:-]*$`)

	// The first line of a function or a block that is a way back, or that holds a Rust module's tests.
	// The group is a name that means a way back only in a migration.
	exemptBlock = newPattern(
		`\b(?:def|function|func|fn|fun|void|const|async|exports\.|Task)\s*(?:self\.|\([^)\n]*\)\s*)?`+
			`(?:(?:safeD|[dD])own(?:grade)?(?:[A-Z_\d]\w*)?|(rollback|reverse\w*|backwards?\w*|revert|undo))\b`,
		`^\s*(?:-\s*)?‹q›?(?:[dD]own|[rR]ollback)‹q›?\s*[:(]|\.down\s*(?:do\b|\{)|<rollback>|^\s*reverse_sql\s*=`,
		`^\s*mod\s+tests?\s*\{`)
	reverseSQL = expression(
		`\breverse_sql\s*=[^=)]*\z`,
		`\bRunSQL\(\s*(?:"[^"]*"|'[^']*'|"""[^"]*"""),\s*["']+\s*\z`)
)

func rollbackSpans(s *source) []span {
	var spans []span
	directions := direction.find(s, s.text)
	for i, m := range directions {
		if m.group == m.span || s.language != sql {
			continue
		}
		section := span{m.start, len(s.text)}
		if i+1 < len(directions) {
			section.end = directions[i+1].start
		}
		spans = append(spans, section)
	}
	end := 0
	for _, m := range exemptBlock.find(s, s.code) {
		if m.end > end && (m.group == m.span || migrationPath().MatchString(s.path)) {
			end = s.blockFrom(s.lineAt(m.end - 1)).end
			spans = append(spans, span{m.start, end})
		}
	}
	return inOrder(spans)
}
