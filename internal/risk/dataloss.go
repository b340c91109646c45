package risk

import (
	"slices"
	"strings"
)

const (
	drops   = "drops a table or a column"
	empties = "empties a table"

	sqlName = `(?:\\?["` + "`" + `\[][\w. -]+\\?["` + "`" + `\]]|[\w$#%{}]+|\.)+`
)

var dataLossRules = []rule{
	{what: drops, pattern: newPattern(
		`(?i)\bdrop\s+(?:table|database|schema|keyspace)\s+(?:if\s+exists\s+)?(` + sqlName + `|["'])`,
	), harmless: func(s *source, m match) bool { return !isSQL(s, m) || isScratchTable(s, m) }},
	{what: drops, pattern: newPattern(
		`(?i)\balter\s+table\s[^;]*?\bdrop\s+(`+sqlName+`)`,
		`(?i)\bdrop\s+column\s+(`+sqlName+`)`,
	), harmless: func(s *source, m match) bool {
		return slices.Contains(holdsNoData, m.group.of(s.lower)) && !dropsColumnLater(s, m) ||
			!strings.HasPrefix(m.of(s.lower), "alter") && !isSQL(s, m)
	}},
	{what: empties, pattern: newPattern(
		`(?i)\btruncate\s+(?:table\s+)?(?:only\s+)?(` + sqlName + `|["'])`,
	), harmless: func(s *source, m match) bool { return !isTruncation(s, m) || isScratchTable(s, m) }},
	{what: empties, pattern: newPattern(
		`(?i)\bdelete\s+from\s+(` + sqlName + `)`,
	), harmless: func(s *source, m match) bool { return !isSQL(s, m) || hasCondition(s, m) || isScratchTable(s, m) }},

	// Editors and data frames have methods of these names too.
	{what: drops, pattern: newPattern(
		`\b(?i:drop_?(?:join_)?(?:tables?|columns?|collection|schema)(?:_?if_?exists)?|remove_?columns?)\b\s*[(:"'\w]`,
		`\b(?:remove_(?:reference|belongs_to|timestamps)|t\.remove|drop(?:_if_exists)?\s+table)[ (]`,
		`^\s*remove\s+:\w+|\bDelete\.(?:Table|Column)\(`,
	), harmless: func(s *source, m match) bool {
		before := s.lineBefore(m.start)
		isSchemaCall := migrationPath().MatchString(s.path) || schemaReceiver().MatchString(before)
		return !isSchemaCall || s.language == sql || definition().MatchString(before)
	}},
	{what: drops, pattern: newPattern(
		`\bmigrations\.(?:RemoveField|DeleteModel)\(|\bSchema::drop\w*\(|\.(?:drop_all|dropDatabase|drop_database)\(`,
		`\bdb\.\w+(?:\([^)\n]*\))?\.drop\(\)|\b(?i:collection)(?:\([^)\n]*\))?\.(?i:drop)\(|\.__table__\.drop\(`,
		`\bEnsureDeleted(?:Async)?\(|\.sync\(\{\s*force:\s*true|\bSchemaUtils\.drop\(`,
		`\bprisma\s+migrate\s+reset\b|--accept-data-loss\b|--force-reset\b|\bdb:(?:drop|reset)\b|\bmigrate:fresh\b`,
		`(?:^|[;&|])\s*dropdb\s`,
	)},
	{what: empties, pattern: newPattern(
		`\.(?:deleteMany|delete_many)\(\s*(?:\{\s*\})?\s*\)|\.objects(?:\.all\(\))?\.delete\(\)`,
		`\b[A-Z]\w+(?:\.all|\.unscoped)?\.(?:delete_all|destroy_all)\b|\.query(?:\(\w+\))?\.delete\(\)`,
		`(?i:repo(?:sitory)?)\.deleteAll(?:InBatch)?\(\)|\b(?:knex|db|trx|table)\(‹q›\w+‹q›\)(?:\.|->)(?:truncate|del|delete)\(\)\s*;`,
		`\b(?:knex|db|trx|table)\(‹q›\w+‹q›\)(?:\.|->)truncate\(|\b[A-Z]\w+(?:::|\.)truncate\(\)|\btruncate:\s*true\s*[,}][^\n]*\)`,
		`\.(?i:flush_?(?:all|db))\(|\bredis-cli\b[^\n]*\s(?i:flush(?:all|db))\b|\bconnection\.truncate(?:_tables)?[ (]`,
	)},
}

// What ALTER TABLE can drop without losing rows or columns.
var holdsNoData = strings.Fields("constraint index key primary foreign default not check identity expression unique trigger")

var (
	migrationPath  = expression(`(?i)migrat|alembic|liquibase|changelog|(?:^|/)(?:db|database|schema)[/.]`)
	schemaReceiver = expression(
		`(?i)(?:\b(?:op|batch_op|schema|queryInterface|queryRunner|migrationBuilder|migrator\(\)|pgm|db|knex|` +
			`connection)|\$table)\s*(?:\.|->)\z`)
	definition = expression(`\b(?:def|fn|func|function|fun|void|class|import|use)\s+(?:\([^)]*\)\s*)?\z`)

	startsString = expression(`(?:‹q›|;|^|<sql>)\s*\z`)
	endsSQL      = expression(`(?i)\A\s*(?:;|‹q›|\\"|(?:cascade|restrict|restart|where)\b)`, `\A,\s*\w+\s*(?:[,;]|‹q›)`)
	runsSQL      = expression(`(?i)(?:exec|query|sql|raw|statement|run)[^\n]*\z`)
	laterColumn  = expression(`(?i)\A[^;]*?,\s*drop\s+column\b`)
	condition    = expression(`(?i)\A[^;)]*?\b(?:where|using|join|limit)\b`, `\A\s*(?:[$#]?\{|%s|‹q›\s*\+)`)
	alwaysTrue   = expression(`(?i)\A\s*where\s+(?:1\s*=\s*1|true|1)\s*(?:;|‹q›|\z)`)
)

// isSQL tells a statement from the same words in a sentence, such as "drag and drop table rows".
func isSQL(s *source, m match) bool {
	verb := following(s.code, m.start, len("drop"))
	switch {
	case s.language == sql:
		return true
	case !startsString().MatchString(s.lineBefore(m.start)) && !runsSQL().MatchString(s.lineBefore(m.start)):
		return false
	case verb == strings.ToUpper(verb):
		return true
	}
	return verb == strings.ToLower(verb) && endsSQL().MatchString(following(s.code, m.end, lookAround))
}

// isTruncation tells the statement from the style class, the shell command, the privilege and the function.
func isTruncation(s *source, m match) bool {
	if slices.Contains([]string{"on", "to", "or", "if"}, m.group.of(s.lower)) {
		return false
	}
	isPlain := s.language == sql || strings.HasPrefix(m.of(s.code), "TRUNCATE") ||
		strings.Contains(m.of(s.lower), " table ") || runsSQL().MatchString(s.lineBefore(m.start))
	return isPlain && isSQL(s, m)
}

func dropsColumnLater(s *source, m match) bool {
	return laterColumn().MatchString(following(s.code, m.end, reach))
}

func hasCondition(s *source, m match) bool {
	rest := following(s.code, m.end, lookAround)
	return condition().MatchString(rest) && !alwaysTrue().MatchString(rest)
}

// isScratchTable reports whether the statements just before made the table as a temporary one.
func isScratchTable(s *source, m match) bool {
	const distance = 2000
	name := m.group.of(s.lower)
	before := s.lower[max(0, m.start-distance):m.start]
	return strings.HasPrefix(name, "#") && !strings.HasPrefix(name, "#{") ||
		containsAny(before, "temp table "+name+" ", "temporary table "+name+" ", "temp table "+name+"(")
}

var (
	wayBackPath = expression(
		`(?i)(?:^|[/._-])(?:down|downgrade|rollback|undo|revert)\.\w+$|(?:^|/)(?:down|rollbacks?|undo|revert)/`,
		`(?:^|/)U[\d._]+__[^/]*\.sql$`) // Flyway

	// A comment that divides a file. The group is set for the way back.
	direction = newPattern(
		`(?i)^[ \t]*(?:--|#)+[ \t]*(?:\+goose |\+migrate |migrate:|!|//@)?(?:up|(down|undo|rollback))s?` +
			`(?: migration| notransaction| transaction:\w+)?[ \t:-]*$`)

	// The first line of a function or a block that is a way back, or that holds a Rust module's tests.
	exemptBlock = newPattern(
		`\b(?:def|function|func|fn|fun|void|const|async|exports\.|Task)\s*(?:self\.|\([^)\n]*\)\s*)?`+
			`(?:(?:safeD|[dD])own(?:grade)?(?:[A-Z_\d]\w*)?|rollback|reverse\w*|backwards?\w*|revert|undo)\b`,
		`^\s*(?:-\s*)?‹q›?(?:[dD]own|[rR]ollback)‹q›?\s*[:(]|\.down\s*(?:do\b|\{)|<rollback>|^\s*reverse_sql\s*=`,
		`^\s*mod\s+tests?\s*\{`)
	reverseSQL = expression(`\breverse_sql\s*=[^=]*\z`)
)

func findDataLoss(s *source) []hit {
	if s.isTest || wayBackPath().MatchString(s.path) {
		return nil
	}
	hits := applyRules(s, dataLossRules)
	if len(hits) == 0 {
		return nil
	}
	exempt := waysBack(s)
	return slices.DeleteFunc(hits, func(h hit) bool {
		return overlaps(exempt, span{h.end - 1, h.end}) || reverseSQL().MatchString(s.lineBefore(h.start))
	})
}

func waysBack(s *source) []span {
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
		if m.end > end {
			end = s.blockFrom(s.lineAt(m.end - 1)).end
			spans = append(spans, span{m.start, end})
		}
	}
	return inOrder(spans)
}
