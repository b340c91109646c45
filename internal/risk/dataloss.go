package risk

import (
	"slices"
	"strings"
)

const (
	drops   = "drops a table or a column"
	empties = "empties a table or a column"

	sqlName = `(?:\\?["` + "`" + `\[][\w. -]+\\?["` + "`" + `\]]|[\w$#%{}]+|\.)+`
)

var dataLossRules = []rule{
	{what: drops, pattern: newPattern(
		`(?i)\bdrop\s+(?:table|database|schema|keyspace|owned\s+by)\s+(?:if\s+exists\s+)?(` + sqlName + `|["'])`,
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
		`(?i)\bdelete\s+from\s+(?:only\s+)?(`+sqlName+`)`,
		`(?i)\bupdate\s+(`+sqlName+`)\s+set\s+\S+\s*=\s*null(?:\s*,\s*\S+\s*=\s*null)*`,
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
		`\.synchronize\(true\)|\bdropSchema:\s*true|\bschema:drop\b|\bflyway(?:\s+-\S+)*[ :]clean\b`,
		`\.fallbackToDestructiveMigration\(`,
		`(?:^|[;&|])\s*dropdb\s|\bmysqladmin\s[^\n;&|]*\bdrop\s|\bmanage\.py\s+(?:flush|reset_db)\b`,
		`\.drop\((?:bind=)?engine\b|\.delete_table\(|\bDeleteTableCommand\(|`+
			`\b(?:ddl-auto|hbm2ddl\.auto)\s*[:=]\s*create`,
	)},
	{what: empties, pattern: newPattern(
		`\.(?:deleteMany|destroy)\(\s*\{\s*where:\s*\{\s*\}|\bexecute\((?:\w+\.)?delete\(\w+\)\)`,
		`\bawait\s+(?:db|tx)\.(?:delete\((?:schema\.)?\w+(?:s|Table)\);|deleteFrom\(‹q›\w+‹q›\)\s*\.execute\()`,
		`\b(?:\w*[dD]b|\w*[cC]ontext)\.\w+\.ExecuteDelete(?:Async)?\(|\.RemoveRange\(\w*(?:[dD]b|[cC]ontext)\.\w+\)`,
		`\bdiesel::delete\(\w+(?:::table)?\)\s*\.execute\(`,
		`\.Where\("1\s*=\s*1"\)\.Delete\(|\bAllowGlobalUpdate:\s*true\}\)\.Delete\(`,
		`\.(?:deleteMany|delete_many)\(\s*(?:\{\s*\})?\s*\)|\.objects(?:\.all\(\))?\.delete\(\)`,
		`\b[A-Z]\w+(?:\.all|\.unscoped)?\.(?:delete_all|destroy_all)(?:\((?:[A-Z][\w.]*)?\)|[^\w(]|\z)`,
		`\.query(?:\(\w+\))?\.delete\(\)|::query\(\)->(?:delete|truncate)\(\)|\bgetRepository\(\w+\)\.clear\(\)`,
		`\.DeleteMany\([\w.()]+,\s*bson\.[DM]\{\}\)`,
		`\.delete\(\)\s*\.neq\(‹q›id‹q›,\s*(?:0|-1|‹q›[0-]*‹q›)\)`,
		`\b[A-Z]\w+\.(?:update_all\(\w+:\s*nil|objects(?:\.all\(\))?\.update\(\w+=None)\)`,
		`(?i:repo(?:sitory)?)\.deleteAll(?:InBatch)?\(\)|\b[A-Z]\w+(?:::|\.)truncate\(\)`,
		`\b(?:knex|db|trx|table)\(‹q›\w+‹q›\)(?:\.|->)(?:truncate\(|(?:del|delete)\(\)\s*[^\s.]|`+
			`(?:del|delete)\(\)\s*\z)`,
		`\.destroy\([^)]*\btruncate:\s*true`,
		`\.(?i:flush_?(?:all|db))\(|\bredis-cli\b[^\n]*\s(?i:flush(?:all|db))\b|\bconnection\.truncate(?:_tables)?[ (]`,
	)},
}

// What ALTER TABLE can drop without losing rows or columns.
var holdsNoData = strings.Fields(
	"constraint index key primary foreign default not check identity expression unique trigger")

var (
	migrationPath  = expression(`(?i)migrat|alembic|liquibase|changelog|(?:^|/)(?:db|database|schema)[/.]`)
	schemaReceiver = expression(
		`(?i)(?:\b(?:op|batch_op|schema|queryInterface|queryRunner|migrationBuilder|migrator\(\)|pgm|db|knex|` +
			`connection)|\$table)\s*(?:\.|->)\z`)
	definition = expression(`\b(?:def|fn|func|function|fun|void|class|import|use)\s+(?:\([^)]*\)\s*)?\z`)

	startsString = expression(`(?:‹q›|;|^|<sql>)\s*\z`)
	endsSQL      = expression(`(?i)\A\s*(?:;|‹q›|\\"|(?:cascade|restrict|restart|where)\b)`, `\A,\s*\w+\s*(?:[,;]|‹q›)`)
	laterColumn  = expression(`(?i)\A[^;]*?,\s*drop\s+column\b`)
	// The condition may stand in the next of several strings, or be put in later.
	condition = expression(
		`(?i)\A(?:\s+(?:as\s+)?\w+)?(?:[\s"'+.,`+"`"+`]|\\n|\bf["'])*\b(?:where|using|(?:\w+\s+)?join|limit)\b`,
		`\A\s*(?:[$#]?\{|%s|‹q›\s*\+|‹q›[\s);]*(?:if\b[^\n]*\s*)?\$?\w*\s*(?:[+.]=|\.[aA]ppend\())`)
	// In SQL, the same words stand in a sentence in quotes, and name a privilege or a trigger's event.
	notStatement = expression(
		`\A[^']*(?:'[^']*'[^']*)*'[^';]*\w[^';]*\z`,
		`(?i)\b(?:grant|revoke)\b[^;]*\z|\b(?:before|after|or)\s+\z`)
	aloneOnLine = expression(`\A[\s"'` + "`" + `]*\z`)
	alwaysTrue  = expression(`(?i)\A\s*where\s+(?:1\s*=\s*1|true|1)\s*(?:;|‹q›|\z)`)
)

func findDataLoss(s *source) []hit {
	if s.isTest || wayBackPath().MatchString(s.path) {
		return nil
	}
	hits := applyRules(s, dataLossRules)
	if len(hits) == 0 {
		return nil
	}
	exempt := rollbackSpans(s)
	return slices.DeleteFunc(hits, func(h hit) bool {
		before := s.code[max(0, h.start-reach):h.start]
		return overlaps(exempt, span{h.end - 1, h.end}) || reverseSQL().MatchString(before)
	})
}

// isSQL tells a statement from the same words in a sentence, such as "drag and drop table rows".
func isSQL(s *source, m match) bool {
	verb := following(s.code, m.start, len("drop"))
	before, after := s.lineBefore(m.start), following(s.code, m.end, lookAround)
	if s.language == sql {
		return !notStatement().MatchString(before) || containsAny(strings.ToLower(before), "exec")
	}
	isRun := runsSQL(before)
	switch {
	case !isRun && !startsString().MatchString(before):
		return false
	case verb == strings.ToUpper(verb):
		return true
	}
	isLower := verb == strings.ToLower(verb)
	isStatement := isRun || isLower && (aloneOnLine().MatchString(before) || strings.HasPrefix(after, ";"))
	return isStatement && endsSQL().MatchString(after)
}

// runsSQL reports whether the code before a string on its line looks as if it gave it to a database.
func runsSQL(before string) bool {
	return containsAny(strings.ToLower(before),
		"exec", "query", "sql", "raw", "statement", "stmt", "prepare", "run", "db.")
}

// isTruncation tells the statement from the style class, the shell command, the privilege and the function.
func isTruncation(s *source, m match) bool {
	if slices.Contains([]string{"on", "to", "or", "if"}, m.group.of(s.lower)) {
		return false
	}
	isPlain := s.language == sql || strings.HasPrefix(m.of(s.code), "TRUNCATE") ||
		strings.Contains(m.of(s.lower), " table ") || runsSQL(s.lineBefore(m.start))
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
	return strings.HasPrefix(name, "pg_temp.") || strings.HasPrefix(name, "#") && !strings.HasPrefix(name, "#{") ||
		containsAny(before, "temp table "+name+" ", "temporary table "+name+" ", "temp table "+name+"(")
}
