package risk

import "strings"

var (
	placeholder = expression(
		`(?i)example|sample|dummy|fake|placeholder|change[_-]?(?:me|it|this)|your|redacted|replace|insert|`+
			`passw|secret|xxxx|\*\*\*|\.\.\.|0{8}|12345678|abcdefg|(?:^|[_-])(?:test|mock|demo|dev|local)(?:[_-]|$)`,
		`SflKxwRJSMeK|Eby8vdM02xNO|4eC39HqLyjWD`) // from the manuals of JWT, Azure's emulator and Stripe
	// A reference to a value that is kept elsewhere, a path, or a value that is public or encrypted.
	reference = expression(
		`^[$%{\[(#@/~.*&!-]|\$[{(]|\{\{|://|[(\[{]|^(?:pk_|phc_|0x|sha\d+[-:]|ssh-|arn:|vault:|eyJ)`,
		`^[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)+[!)]*$`,
		`^Ag[\w+/]{200}`) // a sealed secret
	// Keys that start like a path or a number, or that have brackets among their characters.
	keyAfterAll = expression(`^(?:/[A-Za-z0-9+/]{39,}=*|0x[0-9a-fA-F]{64})$`)
)

func isReference(value string) bool {
	return reference().MatchString(value) && !keyAfterAll().MatchString(value)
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
	isOneWord := !strings.ContainsAny(value, "_-./") && hasBothCases(value)
	mixesKinds := strings.ContainsAny(value, "0123456789") || isOneWord
	return len(value) >= shortest && mixesKinds && !isWords(value) && !isMadeUp(value)
}

// isPassword reports whether a value looks chosen to be hard to guess.
func isPassword(value string) bool {
	if isReference(value) || isMadeUp(value) {
		return false
	}
	hasDigit := strings.ContainsAny(value, "0123456789")
	isHard := strings.ContainsAny(value, "!#$%&*@^?+") || !isWords(value)
	return isRandom(value) || hasDigit && hasBothCases(value) && isHard || jumbled().MatchString(value)
}

func hasBothCases(value string) bool {
	return value != strings.ToLower(value) && value != strings.ToUpper(value)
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
	number = expression(`\d+`)
	// Letters and digits that alternate, as in no word with a number after it.
	jumbled   = expression(`^\d*(?:[a-z]{1,4}\d{1,3}){4,}[a-z]{0,4}$`)
	letterRun = expression(`[A-Z]?[a-z]{3,}|[A-Z]{3,}(?:\b|_)|[A-Z][aeiounfsty]`)
	// No vowel, too many consonants in a row, hexadecimal digits, or longer than words are.
	unspeakable = expression(`(?i)^[^aeiouy]{4,}$|[^aeiouy_]{5}|^[a-f]+$|^.{15}`)
)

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
