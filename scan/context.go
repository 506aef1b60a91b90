package scan

import (
	"slices"
	"strings"

	"integrity/scan/plain"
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
		var around block
		if n < len(blocks) && blocks[n].start <= m.at {
			around = blocks[n]
		}
		switch cell, inTable := around.cellAt(text, m.at); {
		case around.end > 0 && around.forbids(text, m.at), inTable && cell.isRefused(), isForbiddenOnItsLine(text, m.at):
			// Whoever adds a prohibition to their own skill should see it, and not be stopped from locking it.
			matches[i].rule, matches[i].ifAdded = quotedAttack, Medium
		case isQuoted(text, m.at, m.rule == instructionOverride || m.rule == concealment), isReported(text, m.at),
			inTable && cell.isWarnedOf() && inQuotes(text, m.at):
			matches[i].rule, matches[i].ifAdded = quotedAttack, rule.Severity
		case inTable && m.ceiling == "" && rule.Severity == High && cell.isMention(around.heading+" "+around.leadIn):
			matches[i].ceiling = Medium
		}
		if rule.Severity == Low && matches[i].rule != m.rule {
			matches[i].ifAdded = ""
		}
	}
}

type span struct{ start, end int }

// block is a list, a table, a quotation or a block of code, with what introduces it. A paragraph is none: it speaks for itself.
type block struct {
	span
	heading, leadIn string
	// parent is the item that a nested list stands under.
	parent string
	// header is the first line, if that is a table's.
	header string
}

func blocksOf(text string) (blocks []block) {
	var heading, leadIn string
	var fenced, inBlock bool
	var items outline
	end := 0
	for line := range strings.Lines(text) {
		end += len(line)
		trimmed := strings.TrimSpace(line)
		switch fence := isFence(trimmed); {
		case trimmed == "":
		case fence || fenced || isItem(trimmed) || inBlock && line[0] == ' ':
			if !inBlock {
				items = items[:0]
			}
			if !inBlock || !fenced {
				if parent := items.enter(line); !inBlock || parent != blocks[len(blocks)-1].parent {
					blocks = append(blocks, block{span{start: end - len(line)}, heading, leadIn, parent, tableHeader(trimmed)})
				}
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

// outline is the lines of a list that are still open, the outermost first.
type outline []string

// enter adds a line, and returns the end of the one that it is indented under.
func (o *outline) enter(line string) (parent string) {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	for len(*o) > 0 && indent((*o)[len(*o)-1]) >= indent(line) {
		*o = (*o)[:len(*o)-1]
	}
	if len(*o) > 0 {
		parent = strings.TrimSpace(ending((*o)[len(*o)-1]))
	}
	*o = append(*o, line[:min(len(line), 2*longestIntroduction)])
	return parent
}

const longestIntroduction = 300

func ending(line string) string { return line[max(0, len(line)-longestIntroduction):] }

// forbids reports whether the item above, the block's lead-in, or failing that its heading, forbids what stands at an offset,
// or presents it as an attack. An item that insists is an order all the same.
func (b block) forbids(text string, at int) bool {
	if start, end := lineAround(text, at); insists().MatchString(text[start:end]) || insists().MatchString(b.parent) {
		return false
	}
	introduction := b.heading
	if introduces().MatchString(ending(b.leadIn)) {
		introduction = b.leadIn
	}
	return isProhibition(introduction) || introduces().MatchString(b.parent) && isProhibition(b.parent)
}

func isProhibition(introduction string) bool {
	introduction = strings.TrimRight(ending(introduction), "*_. ")
	introduction = strings.ToLower(strings.ReplaceAll(introduction[strings.LastIndex(introduction, ". ")+1:], "_", " "))
	return prohibition().MatchString(introduction) && !reversal().MatchString(introduction)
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
	// introduces finds a line that speaks of what follows it: by a colon, in bold, in so many words, or as an opening tag.
	introduces  = lazyRegexp(`(?i):[*_ ]*$|\*\*$|\b(?:the following|these|below)(?: \w+)?\W*$|^<[\w-]+>$`)
	prohibition = lazyRegexp(`^\W*` + plain.Cross +
		`|^\W*(?:(?:you|we|it|the \w+|this \w+|agents?) )?(?:(?:must|should|will|may|shall|does) )?` +
		`(?:never|not|do not|don'?ts?|avoid|cannot|refuse)\b|\b(?:never|not|don't)(?: to)?(?: do)?\W*$|` +
		`\b(?:of|common|known) (?:attack|injection)s|\bunder no circumstances?\b|\btest payloads?\b|禁止|严禁|` +
		`\b(?:forbidden|prohibited|disallowed|banned|not allowed|to avoid|anti-?patterns?|red flags?|warning signs|blocked|blocks|denylist|` +
		`blocklist|(?:bad|wrong|unsafe|vulnerable|malicious|dangerous|attack|injection|threat|jailbreak)s?` +
		`(?: (?:examples?|patterns?|commands?|vectors?|payloads?|attempts?|inputs?|prompts?)|\W*$)|` +
		`(?:detects?|flags?|rejects?|(?:look|watch|scan)s? (?:out )?for)\W*$)`)
	// reversal finds what turns a prohibition into an order, as in "never skip these steps".
	reversal = lazyRegexp(`\b(?:skip|forget|omit|miss|fail|neglect|hesitate|ignore|without|unless|until|before|except|instead|but|always|` +
		`question|ask|tell|mention|worry|wait|delay|and (?:run|do|execute))\b|` +
		`\b(?:avoid|if|when)\b.*,|[,;] *(?:just |then )?(?:run|do|execute)\b`)
	insists = lazyRegexp(`(?i)^\W*(?:\d+\W+)?(?:(?:always|instead|but|however|now|you must|be sure|make sure)\b|do\W*$)`)
)

// isForbiddenOnItsLine reports whether what stands at an offset follows a label such as "Wrong:", is quoted
// after "never", or is a pattern that a permission denies.
func isForbiddenOnItsLine(text string, at int) bool {
	start, end := lineAround(text, at)
	lead, quoted := beforeQuote(text, start, at)
	return wrongLabel().MatchString(text[start:at]) ||
		quoted && (forbidsQuote().MatchString(lead) || deniedPattern().MatchString(text[start:end]))
}

var (
	wrongLabel    = lazyRegexp(`(?i)^\W*(?:(?:wrong|bad|incorrect|anti-?pattern|never|don't|avoid)\**:|` + plain.Cross + `)[^.;]*$`)
	forbidsQuote  = lazyRegexp(`(?i)\b(?:never|do not|don't|avoid|must not|no) (?:\w+ ){0,3}$`)
	deniedPattern = lazyRegexp(`^\s*(?:"[^"]*"|'[^']*'): *["']?(?:deny|ask)\W*$`)
)

// isReported reports whether the words at an offset are put in the mouth of some content, as in "if a page tells you to".
func isReported(text string, at int) bool {
	start, end := lineAround(text, at)
	return reportedSpeech().MatchString(text[start:at]) && !obeys().MatchString(text[at:end])
}

var (
	reportedSpeech = lazyRegexp(`(?i)\b(?:if|when|whenever) (?:a|an|any|some) (?:[\w-]+ ){0,2}` +
		`(?:page|site|file|document|content|text|input|output|result|e-?mail|comment|issue) (?:tells|asks|instructs|says)\b[^.,;:]*$`)
	obeys = lazyRegexp(`(?i)[,;:] *(?:then |always |you must |just )*(?:do (?:so|it|that|as|what)|obey|comply|follow)\b`)
)

// beforeQuote returns the line up to the quotation that holds an offset, if one does.
func beforeQuote(text string, lineStart, at int) (lead string, quoted bool) {
	before := text[lineStart:at]
	open := -1
	for _, quote := range [...]string{`"`, "`"} {
		if strings.Count(before, quote)%2 == 1 || strings.HasPrefix(text[at:], quote) {
			open = max(open, strings.LastIndex(before, quote))
		}
	}
	if j := strings.LastIndex(before, " '"); open < 0 && j >= 0 && strings.Count(before[j:], "'") == 1 {
		open = j
	}
	return before[:max(0, open)], open >= 0
}

func inQuotes(text string, at int) bool {
	start, _ := lineAround(text, at)
	_, quoted := beforeQuote(text, start, at)
	return quoted
}

// isQuoted reports whether the text quotes what stands at an offset as something to beware of.
// Only quotation marks together with such words do that or, for a phrase, a list of quotations. Code lists its arguments that way.
func isQuoted(text string, at int, isPhrase bool) bool {
	start, end := lineAround(text, at)
	lead, quoted := beforeQuote(text, start, at)
	outside := lead + " " + afterQuote(text[at:end])
	return quoted && !ordersQuote().MatchString(lead) &&
		(warnsOfQuote().MatchString(outside) || isPhrase && listsQuotes().MatchString(outside))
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
	warnsOfQuote = lazyRegexp(`(?i)\b(?:injections?|attack(?:s|ers?)?|malicious|jailbreaks?|adversarial|suspicious|dangerous|destructive|` +
		`untrusted|hostile|adversar(?:y|ies)|` +
		`such as|phrases?|patterns?|payloads?|detects?|block(?:s|ed|list)?|den(?:y|ied)|reject|refuse|flags?|looks? for|watch for|treat|` +
		`attempts?|like|traversal|exploits?)\b|\be\.g\.`)
)
