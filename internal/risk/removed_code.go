package risk

import (
	"path"
	"slices"
	"strings"

	"felipe/internal/filekind"
)

var (
	declaredName = newPattern(
		`\b(?:func(?:tion)?|def|class|type|fn|fun|struct|interface|enum|module|export\s+(?:const|let|var))\s+`+
			`(?:\([^)\n]*\)\s*|self\.)?(\w+)`,
		`\bpublic\s[\w<>\[\] ]*?(\w+)\(`)
	testAffix = expression(`^tests?_|[._-]?(?:unit)?(?:tests?|spec)$`)
)

// Words that say nothing of what a test is about.
var commonWords = strings.Fields(`and any assert async await bool class const def else err error expect false for
	from func function got import int len let new nil none not null public result return self static str string test
	this true type value var void want with
	equal equals errorf fatal fatalf require describe should context mock expected actual`)

func namesIn(code string) []string {
	const shortest = 3
	var names []string
	for word := range words(code) {
		name := strings.ToLower(word.of(code))
		if len(name) >= shortest && name[0] > '9' && !slices.Contains(commonWords, name) && !isMatcher(word.of(code)) {
			names = append(names, name)
		}
	}
	return names
}

// isMatcher reports whether a name is a test library's, such as toEqual.
func isMatcher(name string) bool {
	return strings.HasPrefix(name, "assert") || strings.HasPrefix(name, "toBe") || strings.HasPrefix(name, "toEq") ||
		strings.HasPrefix(name, "toHave")
}

// subjectOf returns the name of a file, or of the file that a test is for: "/cart" for cart.ts and test_cart.py.
func subjectOf(file string) string {
	name := baseName(file)
	return "/" + testAffix().ReplaceAllString(strings.TrimSuffix(name, path.Ext(name)), "")
}

// goneNames returns the files and the names that the change takes out of the product's code.
func goneNames(edits []edit) map[string]bool {
	gone := map[string]bool{}
	product := slices.DeleteFunc(slices.Clone(edits), func(e edit) bool {
		return e.before.isTest || e.before.language == prose || filekind.IsLock(e.Path)
	})
	for _, e := range product {
		code := productCode(e.before)
		if !e.Deleted {
			for _, name := range namesIn(code) {
				gone[name] = true
			}
			continue
		}
		// Every word of a deleted file goes, so only what it declares counts.
		gone[subjectOf(e.Path)] = true
		names := namesIn(subjectOf(e.Path))
		for _, m := range declaredName.find(e.before, e.before.code) {
			names = append(names, namesIn(m.group.of(e.before.code))...)
		}
		for _, name := range names {
			gone[name] = true
		}
	}
	for _, e := range product {
		for _, name := range namesIn(productCode(e.after)) {
			delete(gone, name)
		}
		if e.Added {
			delete(gone, subjectOf(e.Path))
		}
	}
	return gone
}

func productCode(s *source) string {
	code, _, _ := strings.Cut(s.code, "#[cfg(test)]")
	return code
}
