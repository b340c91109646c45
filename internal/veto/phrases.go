package veto

import "regexp"

// The parts of a refusal, for clauses that clean has made.
const (
	verb    = `(?:merge|land|ship)`
	gerund  = `(?:merging|landing|shipping)`
	merged  = `(?:merged|landed|shipped)`
	branch  = `main|master|develop|trunk|prod|production|staging|release`
	request = `(?:prs?|mr|pull requests?|changes?|branch|patch|one|fix|update|upgrade|bump)`
	thePR   = `(?:(?:this|that|the|these|my|your|any) ` + request + `|it|this|that|these|anything|(?:pr )?#\d+)`

	// tail is what can follow the verb, or the PR as its object, without making it a merge of something else.
	tail = `(?:$| (?:yet|just|now|today|tonight|tomorrow|until|untill|till|til|'til|before|unless|without|while|whilst|` +
		`during|for|right (?:now|away)|at (?:all|the moment|this)|atm|please|thanks|as|because|since|though|tho|but|so|` +
		`if|when|ahead|prior|over the|on (?:a |the )?(?:\w+day|weekend)s?|this (?:week|month|sprint|morning|evening)|` +
		`(?:it|this)$|automatically|either|anymore|ever|under any|like this|in (?:its|this|the) (?:current |present )?` +
		`(?:state|form|shape)|in(?:$| yet| until| before)|(?:in)?to (?:the )?(?:` + branch + `)|or (?:close|deploy|release)|` +
		`pending|i|i'm|i'll|we|we're|we'll|it's|it is|this is|still|need|needs|waiting|wip|testing|test only|@\S+)\b)`
	object = `(?: ` + thePR + `)?` + tail

	filler  = `(?: (?:please|yet|just|ever|actually|really|even|go ahead and|approve (?:and|or)|review or|squash and))*`
	adverb  = `(?: (?:probably|definitely|really|still|also|just|absolutely))?`
	opening = `^(?:(?:@\S+|felipe|please|but|and|so|just|ok|okay|no|hey|actually|sorry|maybe|lets|can we|could we|` +
		`can you|could you|we should|we need to|we have to|we must|i'd|i would|we'll|i'll|i will|going to) )*`
	until   = ` (?:yet|until|till|before|unless|without|while|during|now|right now|today|as is)\b`
	subject = `(?:^|\b(?:but|and|so|think|note that|because) )(?:` + thePR + ` )?`
	lull    = `(?:$| (?:for now|please|until|till|for (?:a|the) (?:bit|moment|while|day|week)|while|pending|a (?:bit|moment)))`
	person  = `(?:me|us|@\S+|legal|security|compliance|qa|product|design|marketing|ops|(?:the )?\w+ team)`
	consent = `(?:sign ?offs?|approvals?|go ahead|ok|okay|green light|review)`
)

func each(patterns ...string) []*regexp.Regexp {
	all := make([]*regexp.Regexp, len(patterns))
	for i, pattern := range patterns {
		all[i] = regexp.MustCompile(pattern)
	}
	return all
}

var refusals = each(
	// Don't merge this yet. We shouldn't land it. I'd rather not merge. Not merging until Monday.
	`\b(?:do not|never|lets not|rather not|better not|best not|not to|to not|(?:should|must|may)`+adverb+` not|`+
		`please not|(?:we|you) not|nobody(?: should)?|no one(?: should)?)`+filler+` `+verb+object,
	`\b(?:i|we)`+adverb+` (?:can|will|would) not`+filler+` `+verb+object,
	`\bcan not `+verb+`(?: `+thePR+`)?`+until,
	`\bnot (?:want|wish|intend|plan|ready|going|comfortable|happy|ok|okay)(?: (?:you|us|anyone|felipe))? `+
		`(?:to `+verb+`|(?:with |on )?`+gerund+`)`+object,
	`\bnot (?:think|believe) (?:we|you|i|`+thePR+`) (?:should|can|is ready to) (?:`+verb+`|be `+merged+`)`+object,
	`\bnot want `+thePR+` (?:to be |to get )?(?:`+merged+`|to `+verb+`|to go in)`+tail,
	`\bnot let `+thePR+` (?:`+verb+`|(?:be|get) `+merged+`|go in|in)`+tail,
	`(?:^|\b(?:i'm|we're|i am|we are|so|but) )not `+gerund+object,
	`^not? (?:`+verb+`|merges|`+gerund+`)`+object,
	`\b(?:avoid|refrain from|against|stop|pause|postpone|delay|block|blocking|cancel|abort) `+
		`(?:`+gerund+`|(?:the |this )?merge)`+object,

	// This must not be merged. Not ready for merge. It can't go in before the release.
	subject+adverb+` ?(?:(?:should|must|may|is|are)`+adverb+` )?(?:not|never)(?: yet)?(?: (?:meant|intended|supposed))?`+
		`(?: to)? (?:(?:be|get) `+merged+`|`+verb+`|go in|go out)`+tail,
	subject+`can not (?:be `+merged+`|`+verb+`|go in|go out)`+until,
	`\b(?:not|never)(?: (?:yet|quite))? (?:(?:ready|safe|ok|okay|good|fit|meant|intended|approved) )?`+
		`(?:for (?:a )?(?:merge|merging|landing)|to (?:`+verb+`|be `+merged+`|go in))`+object,
	`\btoo (?:early|soon|risky) to `+verb+object,
	`^(?:`+thePR+`(?: is|'s)) (?:still )?(?:not(?: quite)? ready(?: yet)?$|(?:a )?(?:wip|work in progress)$)`,
	`\b(?:leave|keep) `+thePR+` (?:unmerged|open (?:until|till|for now)|out of (?:`+branch+`))\b`,

	// Hold off. Let's park this. On hold until Monday. Wait with the merge.
	opening+`hold(?:ing)? off(?:`+lull+`|(?: (?:on|with|from))? (?:`+gerund+`|the merge|`+thePR+`)`+object+`)`,
	`\b(?:hold(?:ing)? off|wait|waiting)(?: (?:on|with|to))? (?:`+verb+`|`+gerund+`|the merge)`+object,
	opening+`(?:hold|holding|park|parking|pause|pausing|shelve|shelving|freeze|block|blocking|sit on|wait (?:on|with)) `+
		`(?:the merge|(?:this|the) (?:pr|pull request|one)|this)(?: back| off)?(?:`+lull+`| for\b)`,
	opening+`hold(?: it(?: back)?)? (?:until|till|for now|pending)\b`,
	`(?:`+opening+`|\b`+thePR+`(?: is|'s| stays| remains)?(?: still| now)? |\bputting )on hold`+tail,
	`(?:^|\b(?:this|(?:this|the) (?:pr|one))(?: is|'s)(?: still)? )blocked (?:on|by|until|pending)\b`,
	`\b(?:this|(?:this|the) (?:pr|one|change)) (?:has to|needs to|must|should|will have to|can) wait\b`,
	`^(?:please )?dnm\b`,

	// Check with me before merging. It needs legal's sign-off before we merge.
	`\b(?:wait|waiting|hold|(?:check|talk|speak|confirm|sync) (?:with|to)|(?:ask|ping|tell) `+person+`|let me|`+
		`(?:i|i'd|i'll) (?:want|need|like|would like) to|(?:needs?|requires?|get|pending)(?: \S+){0,3} `+consent+`)\b.*`+
		`\b(?:before|prior to) (?:(?:we|you|anyone|`+thePR+`)(?: can)? )?`+
		`(?:`+verb+`s?|`+gerund+`|(?:is|gets|be) `+merged+`|goes in)`+object,
	`\b(?:i|i'll|i will|let me) `+verb+`(?: `+thePR+`)? (?:myself|by hand|manually)\b`,
	`\bleave (?:the merge|`+gerund+`(?: `+thePR+`)?) to me\b`,
)

// shout is a sentence that can mean nothing else on a pull request, though its words could in a longer one.
var shout = regexp.MustCompile(`^(?:(?:@\S+|please|no|wait|stop|sorry|actually) )*` +
	`(?:hold|hold it|wait|stop|not yet|not now|not this one|not ready(?: yet)?|blocked|nack|veto|(?:code|merge) freeze)` +
	`(?: (?:please|for now))?$`)

// takenBack is the start of a clause that makes a refusal after it a supposition, a report or its opposite.
var takenBack = regexp.MustCompile(`\b(?:(?:if|why|unless|when|whether)(?: (?:we|you|i|they))?|` +
	`(?:no|any) (?:reason|need)(?: (?:why|for us))?(?: (?:we|you|to))?|nothing|no longer|not|said|says|they|` +
	`(?:the|a|that|remove|removed|removing))\s*$`)

// putsOff sets a time for the merge. It is a refusal unless that is something which the agent or the checks bring
// about anyway: "merge once the tests pass".
var (
	putsOff = regexp.MustCompile(`(?:\bonly (?:be )?(?:` + verb + `|` + merged + `)(?: ` + thePR + `)?|` +
		`(?:` + opening + verb + `|\b(?:should|must|to) be ` + merged + `)(?: ` + thePR + `)?(?: only)?) ` +
		`(?:after|once|when|tomorrow|later|next (?:week|month|sprint)|on \w+day)\b`)
	withinReach = regexp.MustCompile(`\b(?:ci|green|tests?|checks?|builds?|lint|ready|fix(?:ed|ing)?|address(?:ed|ing)|` +
		`resolv(?:ed|ing)|rebas(?:e|ed|ing)|nits?|comments|done|you (?:can|like|want)|convenient)\b`)
)
