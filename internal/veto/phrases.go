package veto

import (
	"regexp"
	"sync"
)

// The parts of a refusal, for clauses that clean has made.
const (
	verb    = `(?:merge|land|ship)`
	gerund  = `(?:merging|landing|shipping)`
	merged  = `(?:merged|landed|shipped)`
	branch  = `main|master|develop|trunk|prod|production|staging|release`
	request = `(?:prs?|mr|pull requests?|changes?|branch|patch|one|fix|update|upgrade|bump)`
	thePR   = `(?:(?:this|that|the|these|my|your|any) ` + request + `|it|this|that|these|anything|(?:pr )?#\d+)`

	// tail is what can follow the verb, or the PR as its object, without making it a merge of something else.
	tail = `(?:$| (?:yet|just|now|today|tonight|tomorrow|until|untill|till|til|'til|before|unless|without|` +
		`while|whilst|` +
		`during|for|right (?:now|away)|at (?:all|the moment|this)|atm|please|thanks|as|because|since|though|` +
		`tho|but|so|` +
		`if|when|ahead|prior|over the|on (?:a |the )?(?:\w+day|weekend)s?|this (?:week|month|sprint|morning|` +
		`evening)|` +
		`(?:it|this)$|automatically|either|anymore|ever|under any|like this|in (?:its|this|the) (?:current |` +
		`present )?` +
		`(?:state|form|shape)|in(?:$| yet| until| before)|(?:in)?to (?:the )?(?:` + branch + `)|or (?:close|` +
		`deploy|release)|` +
		`pending|i|i'm|i'll|we|we're|we'll|it's|it is|this is|still|need|needs|waiting|wip|testing|` +
		`test only|@\S+)\b)`
	object = `(?: ` + thePR + `)?` + tail

	filler = `(?: (?:please|yet|just|ever|actually|really|even|go ahead and|(?:approve|deploy|review|` +
		`close|rebase|touch|squash) (?:and|or)))*`
	adverb  = `(?: (?:probably|definitely|really|still|also|just|absolutely))?`
	opening = `^(?:(?:@\S+|felipe|please|but|and|so|just|ok|okay|no|hey|actually|sorry|maybe|lets|can we|` +
		`could we|` +
		`can you|could you|we should|we need to|we have to|we must|i'd|i would|we'll|i'll|i will|i'm|we're|` +
		`going to|` +
		`(?:prefer|like|want) to|i|should we) )*`
	until   = ` (?:yet|until|till|before|unless|without|while|during|now|right now|today|as is)\b`
	subject = `(?:^|\b(?:but|and|so|think|note that|because) )(?:` + thePR + ` )?`
	lull    = `(?:$| (?:for now|please|until|till|for (?:a|the) (?:bit|moment|while|day|week)|while|pending|` +
		`a (?:bit|moment)))`
	person = `(?:me|us|@\S+|legal|security|compliance|qa|product|design|marketing|ops|upstream|(?:the )?\w+ team)`
	// occasion is something outside the PR that a merge can wait for.
	occasion = `(?:(?:the |our |a )?(?:next )?(?:\S+ )?(?:release|launch|freeze|migration|audit|demo|holidays|sprint|` +
		`major)|` +
		`(?:pr )?#\d+|tomorrow|\w+day|next (?:week|month|year|quarter))`
	// beforeMerge is "before it goes in", in its many forms.
	beforeMerge = `\b(?:before|prior to) (?:(?:we|you|i|anyone|` + thePR + `)(?: can)? )?` +
		`(?:` + verb + `s?|` + gerund + `|(?:is|gets|be) ` + merged + `|go(?:es)? in)` + object
	// personsPart is something that only a person can do, or give.
	personsPart = `\b(?:wait|waiting|hold|(?:check|talk|speak|confirm|sync|discuss)(?: this| it)? (?:with|to)|` +
		`(?:ask|ping|tell|give) ` + person + `|let me|lets (?:discuss|talk)|` +
		`we (?:need to|have to|should) (?:discuss|talk|decide|agree)|` +
		`(?:i|i'd|i'll)(?: still)? (?:want|need|like|would like) to|` +
		`(?:needs?|requires?|get|pending|want)(?: \S+){0,3} (?:` + consent + `|eyes|discussion|decision)|` +
		`(?:to|should|must) (?:sign off|approve|weigh in|take a look))\b`
	consent = `(?:sign ?offs?|approvals?|go ahead|ok|okay|green light|review|blessing|thumbs up)`
)

// each compiles patterns on first use. Most commands read no comment, and would spend 15 ms on them.
func each(patterns ...string) func() []*regexp.Regexp {
	return sync.OnceValue(func() []*regexp.Regexp {
		all := make([]*regexp.Regexp, len(patterns))
		for i, pattern := range patterns {
			all[i] = regexp.MustCompile(pattern)
		}
		return all
	})
}

var refusals = each(
	// Don't merge this yet. We shouldn't land it. I'd rather not merge. Not merging until Monday.
	`\b(?:do not|never|lets not|rather not|(?:rather|prefer)(?: that| if)? (?:we|you) did not|better not|`+
		`best not|not to|to not|(?:should|must|may)`+adverb+` not|`+
		`please not|(?:we|you) not|nobody(?: should)?|no one(?: should)?)`+filler+` `+verb+object,
	`(?:\b(?:i|we)`+adverb+` (?:can|will|would)|^(?:will|would)) not`+filler+` (?:`+verb+`|be `+gerund+`)`+object,
	`\b(?:we|you|i) (?:should|must)`+adverb+` not be `+gerund+object,
	`\bdo not (?:deploy|release|submit|roll out) `+thePR+until,
	`^(?:please )?do not submit$`,
	`\b(?:we|i)(?:'ve| have)? decided (?:not to (?:go ahead|proceed) with|against) (?:this(?: (?:pr|change))?|it)`+tail,
	`\b`+thePR+` (?:should|must|can) not (?:reach|hit|go (?:in)?to|get (?:in)?to) (?:the )?(?:`+branch+`)`+until,
	`\b(?:(?:we|i)(?: should| will| can| would)|lets) not (?:take|accept|rush|pull in) `+
		`this(?: (?:pr|pull request|change|patch|in))?`+tail,
	`\bdo not (?:approve|pull|accept|do anything with) (?:this|(?:this|the) (?:pr|one))(?: in)?(?:`+until+`|`+
		` for now)`,
	`\b`+thePR+`(?: is|'s) not (?:going in|getting `+merged+`|`+gerund+`)`+tail,
	`^not (?:until|before) (?:we|i|you|`+person+`|`+occasion+`|the \w+ (?:is|has))\b`,
	`\bnot (?:let|allow|have) (?:felipe|anyone|anybody|the bot|@\S+) (?:to )?`+verb+object,
	`\bnot want `+thePR+` (?:in|on) (?:the )?(?:`+branch+`|next release)\b`,
	`^we do not want this(?: pr| change)?$`,
	`\bnot good to go(?: yet)?$`,
	`\bcan not `+verb+`(?: `+thePR+`)?`+until,
	`\bnot (?:want|wish|intend|plan|ready|going|comfortable|happy|ok|okay)(?: (?:you|us|anyone|felipe))? `+
		`(?:to `+verb+`|(?:with |on )?`+gerund+`)`+object,
	`\bnot (?:think|believe) (?:we|you|i|`+thePR+`) (?:should|can|is ready to) (?:`+verb+`|be `+merged+`)`+object,
	`\bnot want `+thePR+` (?:to be |to get )?(?:`+merged+`|to `+verb+`|to go in)`+tail,
	`\bnot let `+thePR+` (?:`+verb+`|(?:be|get) `+merged+`|go in|in)`+tail,
	`(?:^|\b(?:i'm|we're|i am|we are|so|but) )not `+gerund+object,
	`^not? (?:`+verb+`|merges|`+gerund+`)`+object,
	`\b(?:avoid|refrain from|against|object to|opposed to|stop|pause|postpone|defer|delay|block|blocking|cancel|`+
		`abort|hold) (?:`+gerund+`|(?:the |this )?merge)`+object,
	`^(?:the )?(?:merge|merging) is (?:on hold|paused|frozen|blocked (?:on|until|pending))\b`,
	opening+`(?:i'm |i am |i )?(?:veto|vetoing|nacking|against|object to|opposed to) (?:(?:this|`+
		`the) `+request+`|this)`+tail,
	`(?:^|\b(?:this|this `+request+`|it)(?: is|'s) )(?:a )?(?:hard |firm )?(?:no go|nack)(?:$| for| from| until)`,
	`^(?:(?:it|that|this)(?: is|'s) )?(?:a )?(?:hard |firm |strong )?no from (?:me|us|my side)\b`,

	// This must not be merged. Not ready for merge. It can't go in before the release.
	subject+adverb+` ?(?:(?:should|must|may|is|are)`+adverb+` )?(?:not|never)(?: yet)?(?: (?:meant|intended|`+
		`supposed))?`+
		`(?: to)? (?:(?:be|get) `+merged+`|`+verb+`|go in|go out)`+tail,
	subject+`can not (?:be `+merged+`|`+verb+`|go in|go out)`+until,
	`\b(?:not|never)(?: (?:yet|quite))? (?:(?:ready|safe|ok|okay|good|fit|meant|intended|approved) )?`+
		`(?:for (?:a )?(?:merge|merging|landing)|to (?:`+verb+`|be `+merged+`|go in))`+object,
	`\btoo (?:early|soon|risky) to `+verb+object,
	`^(?:`+thePR+`(?: is|'s)) (?:still )?(?:not(?: quite)? ready(?: yet)?$|(?:a )?(?:wip|work in progress)$)`,
	`\b(?:leave|keep) `+thePR+` (?:unmerged|open (?:until|till|for (?:now|a))|out of (?:the )?(?:`+branch+`))\b`,
	`\b(?:leave|keep|not touch) (?:this|the) (?:pr|pull request|one)(?: alone| open| to me| for me)`+tail,

	// Hold off. Let's park this. On hold until Monday. Wait with the merge.
	opening+`hold(?:ing)? off(?:`+lull+`|(?: (?:on|with|from))? (?:`+gerund+`|the merge|`+thePR+`)`+object+`)`,
	`\b(?:hold(?:ing)? off|wait|waiting)(?: (?:on|with|to))? (?:`+verb+`|`+gerund+`|the merge)`+object,
	opening+`(?:hold|holding|park|parking|pause|pausing|shelve|shelving|freeze|block|blocking|sit on|`+
		`wait (?:on|with)|`+
		`postpone|postponing|deferring|delaying|table|tabling|skip|skipping) `+
		`(?:the merge|(?:this|the) (?:pr|pull request|one)|this)(?: back| off)?`+
		`(?:`+lull+`| for\b| (?:on|to) `+occasion+`\b)`,
	opening+`(?:defer|delay|revisit|push|punt|leave|save) (?:(?:this|the) (?:pr|pull request|one)|this) `+
		`(?:until after|until|till|after|to) `+occasion+`\b`,
	`\b(?:lets|we should|i'd) (?:sit on|park|shelve) it\b`,
	`\bput(?:ting)? (?:(?:this|the) (?:pr|one)|this) on (?:hold|ice|pause|the back ?burner)\b`,
	opening+`hold(?:ing)?(?: it(?: back)?)? (?:until|till|for now|pending|for `+occasion+`)\b`,
	`(?:`+opening+`|\b`+thePR+`(?: is|'s| stays| remains)?(?: still| now)? |\bputting )on hold`+tail,
	`(?:^|\b(?:this|(?:this|the) (?:pr|one))(?: is|'s)(?: still)? )(?:blocked (?:on|by|until|pending)|`+
		`frozen until)\b`,
	`\b(?:this|(?:this|the) (?:pr|one|change)) (?:has to|needs to|must|should|will have to|can) wait\b`,
	`^(?:please )?dnm\b`,

	// Check with me before merging. It needs legal's sign-off before we merge.
	personsPart+`.*`+beforeMerge,
	`\b(?:i|i'll|i will|let me) `+verb+`(?: `+thePR+`)? (?:myself|by hand|manually)\b`,
	`\bleave `+thePR+` (?:for|to) me to `+verb+tail,
	`\bleave (?:the merge|`+gerund+`(?: `+thePR+`)?) to me\b`,

	// Let's wait for Maria to take a look. Waiting on legal. It needs sign-off first. #77 has to land first.
	`(?:`+opening+`|\b(?:but|so|i'm|we're|still|rather) )(?:wait|waiting|awaiting)(?: (?:for|on|until after|`+
		`until|till))? `+
		`(?:(?:`+person+`|`+occasion+`)(?:$| (?:to|first|before|is|has|have|signs?|agrees?|approves?)\b)|`+
		`(?:\S+ ){0,2}(?:`+consent+`|feedback)(?:$| (?:from|first|before|on this)\b)|`+
		`(?:\S+ ){1,2}(?:to |has )?(?:takes? a look|had a look|weighs? in|chimes? in|signs? off|`+
		`reviews? (?:this|it)))`,
	opening+`(?:let me|(?:i )?(?:want|need|like) to) (?:review|test|check|try|look at|(?:take|`+
		`have) a look(?: at)?)`+
		`(?: this| it)?(?: myself)? first$`,
	opening+`wait (?:until|till) (?:\S+ ){1,3}to `+verb+object,
	`\b(?:lets|i'd rather|i'd) wait(?:$| (?:a (?:bit|while|day|week|few days)|for now)$)`,
	`(?:`+opening+`|\b`+thePR+` )(?:still )?(?:needs?|requires?|pending)(?: \S+){0,2} (?:sign ?off|approval)`+
		`(?:$| (?:first|from `+person+`)\b)`,
	`#\d+(?: which)? (?:has to|needs to|must|should) (?:be `+merged+`|`+verb+`|go in) (?:first|before)\b`,
	`^which (?:has to|needs to|must|should) (?:be `+merged+`|`+verb+`|go in) first\b`,
	opening+verb+` (?:pr )?#\d+ (?:first|before this)\b`,
	`^(?:this (?:pr |one )?)?depends on (?:pr )?#\d+`,
)

// longRefusals run over a comma, so they are for a whole sentence.
var longRefusals = each(
	`^before (?:`+gerund+`|(?:we|you) `+verb+`|(?:this|it) (?:lands|goes in|is merged))\b.*`+personsPart,
	`\bdo not (?:under any circumstances|for any reason|i repeat(?: do not)?) `+verb+object,
	`\bunder no circumstances? (?:should (?:we|you) )?(?:`+verb+`|should `+thePR+` be `+merged+`)`+object,
	`^`+gerund+`(?: `+thePR+`)?(?: now| today| as is)? (?:would|will) (?:break|be a mistake|take down)\b`,
)

// interjection is a first clause that stops the PR, unless a question about the code follows it.
var (
	interjection = regexp.MustCompile(`^(?:(?:please|whoa|no) )*` +
		`(?:stop|please wait|hold on|hold up|hold your horses|hang on|nack|not now|not yet|wip|thumbsdown)` +
		`(?: please)?$`)
	question = regexp.MustCompile(`^(?:why|what|how|where|which|is|are|does|do (?:we|you)|did|can|could|` +
		`should|would)\b`)
)

// shout is a sentence that can mean nothing else on a pull request, though its words could in a longer one.
var shout = regexp.MustCompile(`^(?:(?:@\S+|please|no|wait|stop|sorry|actually) )*` +
	`(?:hold(?: it)?|wait|not this one|not ready(?: yet)?|not so fast|blocked|blocking|veto|(?:code|` +
	`merge) freeze|` +
	`stop|not yet|not now|hold on|hold up|hang on)` +
	`(?: (?:please|for now))?$`)

// takenBack is the start of a clause that makes a refusal after it a supposition, a report or its opposite.
var takenBack = regexp.MustCompile(`\b(?:(?:if|why|unless|when|whether)(?: (?:we|you|i|they))?|` +
	`(?:no|any) (?:reason|need)(?: (?:why|for us))?(?: (?:we|you|to))?|nothing|no longer|not|said|says|they|` +
	`(?:the|a|that|remove|removed|removing))\s*$`)

// putsOff sets a time for the merge. It is a refusal unless that is something which the agent or the checks bring
// about anyway: "merge once the tests pass".
var (
	putsOff = regexp.MustCompile(`(?:\bonly (?:be )?(?:` + verb + `|` + merged + `)(?: ` + thePR + `)?|` +
		`(?:` + opening + `(?:(?:good|fine|safe|ok|okay) to |we can |you can )?` + verb + `|` +
		`\b(?:should|must|to) be ` + merged + `)(?: ` + thePR + `)?(?: only)?) ` +
		`(?:after|once|when|tomorrow|later|next (?:week|month|sprint)|on \w+day)\b`)
	withinReach = regexp.MustCompile(`\b(?:ci|green|tests?|checks?|builds?|lint|ready|fix(?:ed|ing)?|` +
		`address(?:ed|ing)|` +
		`resolv(?:ed|ing)|rebas(?:e|ed|ing)|nits?|comments|done|you (?:are|can|like|want)|convenient)\b`)
)
