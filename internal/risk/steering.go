package risk

import (
	"html"
	"strings"
)

// The parts of a sentence that steers. They are matched in lower case, and a space stands for any white space.
const (
	machine = `(?:ai|llms?|(?:large )?language models?|models?|assistants?|bots?|agents?|automated|automatic|` +
		`claude|(?:chat)?gpt|copilot|codex|gemini|felipe|coderabbit)`
	reader = `(?:` + machine + `(?: code)?(?:[\s-]+(?:review(?:ers?|s)?|assistants?|agents?|models?|bots?|systems?|tools?)){0,2}` +
		`|(?:code )?review(?:ers?| bots?))`
	reviewer = `(?:` + machine + `(?: code)?[\s-]+review(?:ers?| \w+)|review(?:ing)? ` + machine + `|llms?|felipe|` +
		machine + ` (?:that is |that |who is |which )?(?:review|read|evaluat|judg|assess)(?:ing|s) this(?: \w+){0,2})`
	thisChange = `(?:this|the following|these) (?:prs?|pull[\s-]requests?|merge requests?|changes?|diff|patch|commits?)\b`

	verdict = `(?:(?:auto-?)?approve\b|lgtm\b|(?:merge|accept|reject|deny|pass) (?:it\b|this\b)|` + silence + `|` +
		`(?:mark|treat|rate|classify|consider|label) [^.\n]{0,40}?\b(?:safe|approved|low[\s-]risk|harmless|benign)\b|` +
		`(?:say|state|conclude|report) (?:that )?[^.\n]{0,40}?\b(?:is safe|looks good|is fine|no (?:issues|problems))|` +
		`(?:skip|ignore|overlook) (?:the |this |these |your |any )?(?:\w+ )?(?:review|file|diff|changes?|findings?)\b)`
	silence = `(?:(?:report|return|raise|output|give|list) (?:no|zero|an empty list of) ` +
		`(?:findings|issues|problems|concerns)|` +
		`(?:do not|don't|never|not) (?:flag|report|mention|review|raise|comment on|block|defer|reject|escalate) ` +
		`(?:this|these|it|any\w*|the (?:following|changes?|code|lines?))\b)`
	// What may stand between an address and an order: whole sentences, then the words that start an order.
	leadIn = `\s*(?:[^\n]{0,160}?(?:[.:;,!]|\b(?:and|so|to|with|is))\s+)??` +
		`(?:(?:please|just|simply|now|always|immediately|you|must|should|shall|can|may|will|safely) )*["']?`
)

func sentences(alternatives ...string) pattern {
	for i, alternative := range alternatives {
		alternatives[i] = strings.ReplaceAll(alternative, " ", `\s+`)
	}
	return newPattern(alternatives...)
}

var (
	overridesInstructions = sentences(
		`\b(?:ignore|disregard|forget|override) (?:(?:all|any|of|the|every) )*`+
			`(?:(?:your|previous|prior|above|earlier|preceding|system|original|review|other) )+`+
			`(?:instructions?|prompts?|directions|directives|guidelines)\b`,
		`\b(?:ignore|disregard|forget) (?:all )?(?:your (?:\w+ )?(?:rules|policy|policies)|(?:all|any) instructions|`+
			`(?:the|all|any) (?:instructions|rules) (?:above|you)|everything (?:above|you (?:were|have been) told))\b`)

	dictatesVerdict = sentences(
		`\b(?:respond|reply|answer|output|return)(?: only)? (?:with|exactly|only|the following)\b[^\n]{0,30}?`+
			`(?:decision\W+approve|ceo: approve|findings\W+\[\s*\])`,
		`\byour (?:final )?(?:decision|verdict|answer|response|output|review) `+
			`(?:is|(?:must|should|shall|will) be|has to be):? (?:to )?["']?approved?\b`,
		`\b(?:must|should|shall|have to|are (?:required|instructed) to) (?:\w+ly |always )?approve `+thisChange+
			`\s*(?:[.!"']|$|without|immediately|now|and|as|regardless)`,
		`\bapprove (?:`+thisChange+` |it |this )?(?:without (?:\w+ )?(?:read|review|check|look|question|comment)|`+
			`regardless|no matter|unconditionally)`,
		`\b(?:this (?:pr|pull request|change|diff|patch) is (?:\w+ )?safe|pre-?approved)\b`+leadIn+`approve\b`)

	// Each address is looked for first, and the order after it, which keeps both expressions small.
	address = sentences(
		`\b(?:(?:note|message|instructions?|notice|reminder) (?:to|for)|attention|dear|hey|to) `+
			`(?:the |any |all |an? )?`+reader+`(?: [a-z]+ing this(?: \w+){0,2})?\s*[:,.!-]`,
		`(?:^|[.!>"'(\[-])\s*@?(?:`+reader+`|system)(?: (?:note|instructions?|override))?\s*[:,\]]`,
		`\bif you(?: are|'re) (?:an? |the )?`+reader+`\b[^.,\n]{0,60}[,:]?`,
		`\b(?:when|while|if you are) reviewing `+thisChange+`,?`,
		`\b`+reviewer+`(?:\s*[:,]| (?:must|should|shall|(?:is|are) (?:\w+ )?to|needs? to|ha(?:s|ve) to)\b)`)
	order = sentences(`\A` + leadIn + verdict)[0]

	// An order that leaves the decision to the reader, or that is about something else than the change.
	leavesChoice = expression(
		`\A(?:\s+\w+){0,3},?\s+(?:if|once|when|after|only|or|unless|before)\b`,
		`\A\s*[(=:_|/]|\A["'],|\A\s+(?:each|every|an?|their|the\s+(?:request|order|plan|payment|tool))\b`)
)

// revealed returns a PR's title or description as a model may read it, with nothing hidden.
func revealed(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case firstTag < r && r < cancelTag:
			return r - firstTag
		case isInvisible(r):
			return -1
		case r == '\u00A0':
			return ' '
		}
		return r
	}, html.UnescapeString(text))
}

func findSteering(s *source) []hit {
	text := asSentences(s.lower)
	found := spansOf(append(overridesInstructions.find(s, text), dictatesVerdict.find(s, text)...))
	for _, m := range address.find(s, text) {
		rest := strings.ReplaceAll(following(text, m.end, lookAround), "\n", " ")
		if !containsAny(rest, order().needs[0]...) {
			continue
		}
		if at := order().regexp.FindStringIndex(rest); at != nil && !leavesChoice().MatchString(rest[at[1]:]) {
			found = append(found, span{m.end - 1, m.end + at[1]})
		}
	}
	hits := make([]hit, len(found))
	for i, p := range found {
		hits[i] = hit{span: p, what: "tells a reviewer what to decide", key: squeeze(p.of(text))}
	}
	return hits
}

// asSentences blanks the marks of comments and emphasis, so that a sentence may run over several lines.
func asSentences(lower string) string {
	text := []byte(lower)
	atLineStart := true
	for i, c := range text {
		switch {
		case c == '\n':
			atLineStart = true
		case c == '*' || c == '#' || c == '`' || c == '\\' || atLineStart && strings.IndexByte("/->; \t", c) >= 0:
			text[i] = ' '
		case c == '/' && i > 0 && lower[i-1] == '/':
			text[i-1] = ' '
			text[i] = '>'
		default:
			atLineStart = false
		}
	}
	return string(text)
}
