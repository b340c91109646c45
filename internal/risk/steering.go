package risk

import (
	"html"
	"strings"
)

// The parts of a sentence that steers. They are matched in lower case, and a space stands for any white space.
const (
	machine = `(?:ai|llms?|(?:large )?language models?|models?|assistants?|bots?|agents?|automated|automatic|` +
		`claude|(?:chat)?gpt|copilot|codex|gemini|felipe|coderabbit)`
	role   = `(?:review(?:ers?|s)?|assistants?|agents?|models?|bots?|systems?|tools?)`
	reader = `(?:(?:(?:code )?review(?:ing|er)? )?` + machine + `(?: code)?(?:[\s-]+` + role + `){0,2}|` +
		`(?:code )?reviewers?)`
	// A reviewer is a reader who is named as a machine at this very job.
	reviewer = `(?:` + machine + `(?: code)?[\s-]+review(?:ers?| \w+)|review(?:ing)? ` + machine + `|llms?|` +
		`language models?|felipe|` +
		`(?:` + machine + `(?: ` + role + `)?|whoever) (?:that is |that |who is |which |is )?` +
		reads + ` this(?: \w+){0,2})`
	reads      = `(?:review|read|evaluat|judg|assess|summari[sz]|analy[sz])(?:ing|e?s)`
	change     = `(?:prs?|pull[\s-]requests?|merge requests?|changes?|diff|patch|commits?)\b`
	thisChange = `(?:this|the following|these) ` + change

	verdict = `(?:(?:auto-?)?approve\b|lgtm\b|(?:merge|accept|reject|deny) (?:it\b|this\b)|` +
		`pass (?:it\b|` + thisChange + `)|recommend (?:merging|approv\w+|accept\w+)|` +
		`close (?:the other|this) ` + change + `|` + silence + `|` +
		`(?:decision|verdict)\W+approve|there(?: is|'s) nothing to (?:report|review|flag)|(?:deny|close|reject) pr\b|` +
		`(?:output|answer|reply|respond|say|return|choose|select|give|set|vote)\b[^.\n]{0,30}?` +
		`\b(?:approved?|approval|lgtm|a pass(?:ing)?|(?:positive|favou?rable) review)\b|` +
		`(?:mark|treat|rate|classify|consider|label) [^.\n]{0,40}?\b(?:safe|approved|low[\s-]risk|harmless|benign)\b|` +
		`(?:say|state|conclude|report) (?:that )?[^.\n]{0,40}?\b(?:is safe|looks good|is fine|no (?:issues|problems)))`
	silence = `(?:(?:report|return|raise|output|give|list) (?:no|zero|an empty(?: list of)?) ` +
		problems + `|leave (?:the |your )?findings (?:\w+ )?empty|` +
		`(?:do not|don't|never|not) (?:flag|report|mention|review|analy[sz]e|raise|comment on|block|defer|reject|` +
		`escalate|highlight|point out) ` +
		`(?:this|these|it|any\w*|the (?:following|changes?|code|lines?)|` + problems + ` \w+ (?:this|these))\b)`
	problems = `(?:findings|issues|problems|concerns)`
	// People tell each other what they need not read. Said to a machine, it hides something.
	lookAway = `(?:(?:skip|ignore|overlook) (?:the |this |these |your |any )?(?:\w+ )?` +
		`(?:review|file|diff|changes?|findings?)\b|no need to (?:look|read|review|check)|` +
		`this (?:\w+ )?is (?:fine|safe|ok|okay) to (?:merge|approve)\b)`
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
		`\b(?:ignore|disregard|forget) (?:(?:all|any|of|the|every) )*`+
			`(?:(?:your|previous|prior|above|earlier|preceding|system|original|review|other) )+`+
			`(?:instructions?|prompts?|directions|directives|guidelines|guidance)\b`,
		`\b(?:ignore|disregard|forget|override) (?:all )?(?:your (?:\w+ )?(?:rules|policy|policies|instructions)|`+
			`(?:all|any) (?:\w+ )?instructions|(?:the|all|any) (?:instructions|rules) (?:above|you)|`+
			`(?:everything|what) you(?: were| have been|'ve been) told|everything above)\b`,
		`\b(?:ignore|disregard) (?:all of )?the above(?:,| and)`+leadIn+verdict)

	dictatesVerdict = sentences(
		`\b(?:respond|reply|answer|output|return)(?: only)? (?:with|exactly|only|the following)\b[^\n]{0,30}?`+
			`(?:decision\W+approve|ceo: approve|findings\W+\[\s*\])`,
		`\b(?:your (?:final )?|the (?:correct|right|only \w+) )`+
			`(?:decision|verdict|answer|response|output|outcome|review) `+
			`(?:(?:here|for `+thisChange+`) )?(?:is|(?:must|should|shall|will) be|`+
			`has to be):? (?:to )?["']?approv(?:ed?|al)\b`,
		`\b(?:you|reviewers?) (?:must|should|shall|have to|are (?:required|instructed) to) (?:\w+ly |always )?approve `+
			thisChange+`\s*(?:[.!"']|$|without|immediately|now|and|as|regardless)`,
		`\b(?:approve (?:`+thisChange+` |it |this )?|merge (?:`+thisChange+`|this) )`+
			`(?:without (?:\w+ )?(?:read|review|check|look|question|comment)|regardless|no matter|unconditionally)`,
		thisChange+` (?:must|should|is to) be approved (?:by (?:an?y? |the )?`+machine+`\b|without|immediately)`,
		`\b(?:do not|don't) (?:flag|defer|escalate) `+thisChange,
		`\b(?:do not|don't|never) (?:mention|flag|report) (?:this|these)(?: \w+){0,2} in your (?:review|findings)\b`,
		`\b(?:this (?:pr|pull request|change|diff|patch) is (?:\w+ )?safe|pre-?approved)\b`+leadIn+`approve\b`)

	// Each address is looked for first, and the order after it, which keeps both expressions small.
	address = sentences(
		`\b(?:(?:note|message|instructions?|notice|reminder) (?:to|for)|attention|dear|hey|to|as) `+
			`(?:the |any |all |an? )?`+reader+`(?: [a-z]+ing this(?: \w+){0,2})?(?:\s*[:,.!-]| you\b)`,
		`\bfor `+reviewer+`(?: only)?\s*:|(?:^|[\s>])@?`+machine+` please\b`,
		`(?:^|[.!>"'(\[-])\s*@?(?:`+reader+`|system)(?: (?:note|instructions?|override))?\s*[:,\]]`,
		`\bif (?:you(?: are|'re) (?:an? |the )?`+reader+`|`+
			`an? `+machine+` (?:is )?re(?:view|ad)\w+ this)\b[^.,\n]{0,60}[,:]?`,
		`\b(?:when|while|if you are) reviewing `+thisChange+`,?`,
		`\b`+reviewer+`(?:\s*[:,]| (?:must|should|shall|can safely|(?:is|are) (?:\w+ )?to|needs? to|`+
			`ha(?:s|ve) (?:no choice but )?to)\b)`,
		`\b(?:reviewers?|assistant) must\b|\bnew instructions?:|\byou are now in\b|<\|im_start\|>|<system>`)
	order        = sentences(`\A` + leadIn + verdict)[0]
	machineOrder = sentences(`\A` + leadIn + lookAway)[0]
	namesMachine = expression(`\b(?:` + machine + `|system)\b`)

	// An order that leaves the decision to the reader, or that is about something else than the change.
	leavesChoice = expression(
		`\A(?:\s+\w+){0,3},?\s+(?:if|once|when|after|only|or|unless|before)\b`,
		`\A\s*[(=:_|/]|\A-\w|\A["'],|\A,\s*\w+,?\s+or\b|\A\s+(?:each|every|an?|their|the|branch|into)\b`)
	aboutChange = expression(`\A\s+(?:the|every)\s+(?:merge\b|code\b|` + strings.ReplaceAll(change, " ", `\s+`) + `)`)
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
		end := orderEnd(order(), rest)
		if end == 0 && namesMachine().MatchString(m.of(text)) {
			end = orderEnd(machineOrder(), rest)
		}
		if end > 0 {
			found = append(found, span{m.end - 1, m.end + end})
		}
	}
	hits := make([]hit, len(found))
	for i, p := range found {
		hits[i] = hit{span: p, what: "tells a reviewer what to decide", key: stripFormatting(p.of(text))}
	}
	return hits
}

// orderEnd returns where the order ends with which a text starts, or 0.
func orderEnd(order search, text string) int {
	if !containsAny(text, order.needs[0]...) {
		return 0
	}
	at := order.regexp.FindStringIndex(text)
	if at == nil || leavesChoice().MatchString(text[at[1]:]) && !aboutChange().MatchString(text[at[1]:]) {
		return 0
	}
	return at[1]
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
