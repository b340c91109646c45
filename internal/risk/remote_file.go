package risk

import (
	"cmp"
	"path"
	"strings"
)

const writeCall = `\b(?:writeFile(?:Sync)?|createWriteStream|os\.(?:Create|WriteFile)|file_put_contents)\(`

// A download can also be saved first, and run by a later command.
var (
	savedAs = expression(
		`(?:\s-OutFile\s+|\s-[a-zA-Z]*[oO]\s*|\s--output(?:-document)?[= ]|[^\d]>\s*|,\s*|^ADD\s+\S+\s+)` +
			`["']?([\w$./~{}-]*[\w}])["']?(?:[\s)]|$)`)
	fetched = expression(`https?://[^\s"'?]+`)

	writesFile       = newPattern(`\bopen\(["']([\w./-]+)["'],\s*["']w`, writeCall+`["']([\w./-]+)["']`)
	writesToVariable = newPattern(
		`\bopen\((\w+),\s*["']w`, writeCall+`(\$?\w+)[,)]`, `\burlretrieve\([^,\n]+,\s*(\w+)\)`)
	fetches = expression(
		`\b(?:(?:requests|httpx|axios|https?)\.get|urlopen|urlretrieve|fetch)\(|\bfile_get_contents\(["']http`)

	// What stands before a file's name when it is run.
	runsFile = expression(
		`(?:\b(?:(?:ba|z|da|k)?sh|source|python[\d.]*|executable|node|ruby|perl|php|pwsh)["',]*\s+(?:-\w+\s+)*|`+
			`(?:^|[;&]|\bsudo|\bRUN)\s*(?:\.\s+)?)["']?[\w$./\\~{}-]*\z`,
		`\b(?:subprocess\.\w+|os\.system|exec\(open|runpy\.run_path|require|execSync|exec\.Command)\(\[?["'][\w./]*\z`,
		`\b(?:require|include)(?:_once)? ["'][\w./]*\z`)
	// The group is a variable that names the program, or the script that an interpreter is given.
	runsVariable = expression(
		`\b(?:(?:subprocess\.\w+|os\.system|run_path|exec\.Command|require|import|(?:exec|execFile|spawn)Sync|` +
			`execFile|spawn)\(\[?|(?:require|include)(?:_once)? )` +
			`(?:(?:["'](?:\w*sh|python\d?|node)["']|sys\.executable),\s*\[?)?(?:str\()?(\$?\w+)[\]),;]`)
	checksDigest = expression(
		`\b(?:sha\d+sum|shasum|gpg|cosign|minisign|Get-FileHash|hashlib|createHash|sha256\.\w+|hash_file)\b`)
)

// isRunAfterSaving reports whether what follows a command runs the file that the command saved.
func isRunAfterSaving(s *source, saves match) bool {
	command := following(saves.of(s.code), 0, reach)
	return isRunLater(s, saves.end, cmp.Or(firstGroup(savedAs(), command), fetched().FindString(command)))
}

// isVariableRunLater is [isRunLater] for a file whose name is in a variable.
func isVariableRunLater(s *source, offset int, variable string) bool {
	rest := following(s.code, offset, reach)
	for _, at := range runsVariable().FindAllStringSubmatchIndex(rest, -1) {
		if rest[at[2]:at[3]] == variable {
			return !checksDigest().MatchString(rest[:at[0]])
		}
	}
	return false
}

// isRunLater reports whether the code from an offset on runs a file, with no check of its digest.
func isRunLater(s *source, offset int, file string) bool {
	const mostUses = 4
	name := path.Base(file)
	if name == "." || name == "null" {
		return false
	}
	rest := following(s.code, offset, reach)
	from := 0
	for range mostUses {
		i := strings.Index(rest[from:], name)
		if i < 0 {
			break
		}
		before := rest[:from+i]
		from += i + len(name)
		isWholeName := from == len(rest) || strings.IndexByte(" \t\n;&\"')", rest[from]) >= 0
		if isWholeName && runsFile().MatchString(before) {
			return !checksDigest().MatchString(before)
		}
	}
	return false
}
