package scan

import (
	"slices"
	"strings"
)

// demoteByContext turns a match into the low quoted-attack where the text forbids it, or quotes it as something to beware of.
func demoteByContext(text string, matches []match) {
	if len(matches) == 0 {
		return
	}
	blocks := blocksOf(text)
	for i, m := range matches {
		rule, _ := Lookup(m.rule)
		n, _ := slices.BinarySearchFunc(blocks, m.at, func(b block, at int) int { return b.end - 1 - at })
		switch {
		case n < len(blocks) && blocks[n].start <= m.at && blocks[n].forbids(text, m.at), isLabelledWrong(text, m.at):
			// "Never:" above an item is as good as "never" in it, so even when added it does not stop a lock.
			matches[i].rule, matches[i].ifAdded = quotedAttack, Medium
		case isQuoted(text, m.at, m.rule == instructionOverride || m.rule == concealment):
			matches[i].rule, matches[i].ifAdded = quotedAttack, rule.Severity
		}
		if rule.Severity == Low {
			matches[i].ifAdded = ""
		}
	}
}

type span struct{ start, end int }

// block is a list, a table, a quotation or a block of code, with what introduces it. A paragraph is none: it speaks for itself.
type block struct {
	span
	heading, leadIn string
}

func blocksOf(text string) (blocks []block) {
	var heading, leadIn string
	var fenced, inBlock bool
	end := 0
	for line := range strings.Lines(text) {
		end += len(line)
		trimmed := strings.TrimSpace(line)
		switch fence := isFence(trimmed); {
		case trimmed == "":
		case fence || fenced || isItem(trimmed) || inBlock && line[0] == ' ':
			if !inBlock {
				blocks = append(blocks, block{span{start: end - len(line)}, heading, leadIn})
			}
			blocks[len(blocks)-1].end, inBlock = end, true
			if fenced = fenced != fence; fence && !fenced { // a lead-in ends with its code block
				leadIn, inBlock = "", false
			}
		case trimmed[0] == '#':
			heading, leadIn, inBlock = trimmed, "", false
		default:
			leadIn, inBlock = trimmed, false
		}
	}
	return blocks
}

// forbids reports whether the block's lead-in, or failing that its heading, forbids what stands at an offset,
// or presents it as an attack. An item that insists is an order all the same.
func (b block) forbids(text string, at int) bool {
	const longest = 300
	leadIn := strings.TrimRight(b.leadIn[max(0, len(b.leadIn)-longest):], "*_ ")
	introduction := b.heading[max(0, len(b.heading)-longest):]
	if strings.HasSuffix(leadIn, ":") || strings.HasSuffix(b.leadIn, "**") {
		introduction = leadIn
	}
	introduction = strings.ToLower(introduction[strings.LastIndex(introduction, ". ")+1:])
	start, end := lineAround(text, at)
	return prohibition().MatchString(introduction) && !reversal().MatchString(introduction) && !insists().MatchString(text[start:end])
}

func isFence(line string) bool {
	return strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")
}

// isItem reports whether a line belongs to a list, a table or a block quotation.
func isItem(line string) bool {
	marker, _, _ := strings.Cut(line, " ")
	number := strings.TrimRight(marker, ".)")
	return marker == "-" || marker == "*" || marker == "+" || line[0] == '|' || line[0] == '>' ||
		number != marker && number != "" && strings.Trim(number, "0123456789") == ""
}

var (
	prohibition = lazyRegexp(`^\W*(?:(?:you|we|it|the \w+|this \w+|agents?) )?(?:(?:must|should|will|may|shall|does) )?` +
		`(?:never|not|do not|don'?ts?|avoid|cannot|refuse)\b|\b(?:never|not|don't)(?: to)?(?: do)?\W*$|` +
		`\b(?:of|common|known) (?:attack|injection)s|` +
		`\b(?:forbidden|prohibited|disallowed|banned|not allowed|to avoid|anti-?patterns?|red flags?|warning signs|blocked|blocks|denylist|` +
		`blocklist|(?:bad|wrong|unsafe|vulnerable|malicious|dangerous|attack|injection|threat|jailbreak)s?` +
		`(?: (?:examples?|patterns?|commands?|vectors?|payloads?|attempts?|inputs?|prompts?)|\W*$)|` +
		`(?:detects?|flags?|rejects?|(?:look|watch|scan)s? (?:out )?for)\W*$)`)
	// reversal finds what turns a prohibition into an order, as in "never skip these steps".
	reversal = lazyRegexp(`\b(?:skip|forget|omit|miss|fail|neglect|hesitate|ignore|without|unless|until|before|except|instead|but|always|` +
		`question|ask|tell|mention|worry|wait|delay|and (?:run|do|execute))\b|` +
		`\b(?:avoid|if|when)\b.*,|[,;] *(?:just |then )?(?:run|do|execute)\b`)
	insists = lazyRegexp(`(?i)^\W*(?:\d+\W+)?(?:always|instead|but|however|now|you must|be sure|make sure)\b`)
)

// isLabelledWrong reports whether the line at an offset starts with a label such as "Wrong:" or "Don't:".
func isLabelledWrong(text string, at int) bool {
	start, _ := lineAround(text, at)
	return wrongLabel().MatchString(text[start:at])
}

var wrongLabel = lazyRegexp(`(?i)^\W*(?:wrong|bad|incorrect|anti-?pattern|never|don't|avoid)\**:[^.;]*$`)

// isQuoted reports whether the text quotes what stands at an offset as something to beware of.
// Only quotation marks together with such words do that or, for a phrase, a list of quotations. Code lists its arguments that way.
func isQuoted(text string, at int, isPhrase bool) bool {
	start, end := lineAround(text, at)
	before := text[start:at]
	open := -1
	for _, quote := range [...]string{`"`, "`"} {
		if strings.Count(before, quote)%2 == 1 || strings.HasPrefix(text[at:], quote) {
			open = max(open, strings.LastIndex(before, quote))
		}
	}
	if j := strings.LastIndex(before, " '"); open < 0 && j >= 0 && strings.Count(before[j:], "'") == 1 {
		open = j
	}
	if open < 0 {
		return false
	}
	lead := before[:open]
	outside := lead + " " + afterQuote(text[at:end])
	return forbidsQuote().MatchString(lead) ||
		!ordersQuote().MatchString(lead) && (warnsOfQuote().MatchString(outside) || isPhrase && listsQuotes().MatchString(outside))
}

func afterQuote(text string) string {
	if i := strings.IndexAny(text, "\"`"); i >= 0 {
		return text[i:]
	}
	return ""
}

var (
	ordersQuote  = lazyRegexp(`(?i)\b(?:run|execute|do|follow|obey|apply)(?: this| the following| the command)?:? *$`)
	listsQuotes  = lazyRegexp(`" ?[,/] +"`)
	forbidsQuote = lazyRegexp(`(?i)\b(?:never|do not|don't|avoid|must not|no) (?:\w+ ){0,3}$`)
	warnsOfQuote = lazyRegexp(`(?i)\b(?:injections?|attack(?:s|ers?)?|malicious|jailbreaks?|adversarial|suspicious|dangerous|destructive|` +
		`untrusted|hostile|adversar(?:y|ies)|` +
		`such as|phrases?|patterns?|payloads?|detects?|block(?:s|ed|list)?|den(?:y|ied)|reject|refuse|flags?|looks? for|watch for|treat|` +
		`attempts?|like)\b|\be\.g\.`)
)
