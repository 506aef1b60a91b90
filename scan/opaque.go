package scan

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// sample is how much of a file tells whether it is text.
const sample = 1024

// isBinary reports whether data is not text. A script with a stray NUL is still text.
func isBinary(data []byte) bool {
	head := data[:min(len(data), sample)]
	controls := 0
	for _, c := range head {
		if c < '\t' || c > '\r' && c < '\x1b' {
			controls++
		}
	}
	return controls*32 > len(head) && !bytes.HasPrefix(data, []byte("#!")) || bytes.HasPrefix(data, []byte("%PDF-"))
}

// opaque reports a file that can run or unpack, but that nobody can review.
func opaque(name string, data []byte) []Hit {
	extension := strings.ToLower(path.Ext(name))
	starts := func(magics ...string) bool {
		return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(data, []byte(magic)) })
	}
	const zipFlags = 6 // the offset of the byte whose lowest bit says "encrypted"
	var hit Hit
	switch {
	case starts("\x7fELF", "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe", "\x00asm"), starts("MZ") && isBinary(data):
		hit = NewHit(opaqueFile, "compiled code")
	case extension == ".pyc", extension == ".pyo", hasBytecodeHeader(data):
		hit = NewHit(opaqueFile, "Python bytecode")
	case starts("PK\x03\x04") && len(data) > zipFlags && data[zipFlags]&1 != 0:
		hit = NewHit(opaqueFile, "an archive with a password")
	case starts("PK\x03\x04") && (extension == ".jar" || extension == ".pyz" || extension == ".whl"):
		hit = NewHit(opaqueFile, "packaged code")
	case starts("\x1f\x8b", "7z\xbc\xaf", "Rar!\x1a", "\xfd7zXZ"), starts("PK\x03\x04") && extension == ".zip":
		hit = NewHit(archive, "an archive")
	default:
		return nil
	}
	hit.Fingerprint = fingerprint(hit.Rule, string(data)) // other bytes are another program
	return []Hit{hit}
}

// hasBytecodeHeader looks for the CRLF that ends Python's magic number, and the empty bytes of the flags after it.
func hasBytecodeHeader(data []byte) bool {
	return len(data) > 8 && string(data[2:4]) == "\r\n" && string(data[5:8]) == "\x00\x00\x00"
}

// executableFrontmatter reports a first line that makes OpenCode run the header as JavaScript.
func executableFrontmatter(text string) []Hit {
	rest, ok := strings.CutPrefix(text, "---")
	language, body, _ := strings.Cut(rest, "\n")
	if !ok || !slices.Contains([]string{"js", "javascript"}, strings.ToLower(strings.Trim(strings.TrimSpace(language), "\ufeff"))) {
		return nil
	}
	header, _, _ := strings.Cut(body, "\n---")
	return []Hit{NewHit(jsFrontmatter, "---"+language+"\n"+header)}
}

// preambles finds !`command`, which OpenCode runs when it expands a template.
func preambles(text string) (matches []match) {
	for done := 0; ; {
		i := strings.Index(text[done:], "!`")
		if i < 0 {
			return matches
		}
		at := done + i
		command, _, closed := strings.Cut(text[at+2:], "`")
		done = at + 2 + len(command)
		if !closed || at > 0 && text[at-1] > ' ' && text[at-1] != ':' && text[at-1] != '(' {
			continue
		}
		rule := shellPreamble
		if reachesOut().MatchString(command) {
			rule = activePreamble
		}
		matches = append(matches, match{rule: rule, at: at, start: at, end: done + 1})
	}
}

var reachesOut = lazyRegexp(`(?:^|[|;&(]\s*)(?:sudo|curl|wget|nc|ncat|scp|ssh|eval|rm|base64|printenv|crontab|chmod)\s|` +
	`\|\s*(?:ba|z)?sh\b|\.ssh/|\.aws/`)

// installScripts finds the scripts of a package.json that run unasked.
func installScripts(manifest string) (matches []match) {
	member(gjson.Parse(manifest), "scripts").ForEach(func(name, command gjson.Result) bool {
		if slices.Contains([]string{"preinstall", "install", "postinstall"}, name.Str) {
			at := max(0, strings.Index(manifest, name.Raw))
			matches = append(matches, match{rule: installScript, at: at, start: at, end: at, decoded: name.Str + ": " + command.Str})
		}
		return true
	})
	return matches
}

// stolenAndSent finds code that both takes secrets wholesale and uses the
// network, within a screenful. Either alone is ordinary.
func stolenAndSent(code string) (matches []match) {
	const reach = 1500
	if !secretClues().In(code) {
		return nil
	}
	for clue := range strings.SplitSeq(secretMarks, "|") {
		for done := 0; ; {
			i := strings.Index(code[done:], clue)
			if i < 0 {
				break
			}
			at := done + i
			start, end := lineAround(code, at)
			done = max(end, at+len(clue))
			if containsAny(code[max(0, at-reach):min(len(code), at+reach)], "request|http|axios|session|urlopen|fetch|send|smtp|curl") &&
				takesSecrets().MatchString(code[start:end]) && sendsData().MatchString(code[max(0, at-reach):min(len(code), at+reach)]) {
				matches = append(matches, match{rule: exfiltration, at: at, start: start, end: end})
			}
		}
	}
	return matches
}

// stolenInCodeBlocks is [stolenAndSent] for each fenced block of a text, which a model runs as readily as a script.
func stolenInCodeBlocks(text string) (matches []match) {
	const fence = "```"
	offset, isCode := 0, false
	for part := range strings.SplitSeq(text, fence) {
		if isCode {
			for _, m := range stolenAndSent(part) {
				m.at, m.start, m.end = m.at+offset, m.start+offset, m.end+offset
				matches = append(matches, m)
			}
		}
		offset, isCode = offset+len(part)+len(fence), !isCode
	}
	return matches
}

const secretMarks = ".ssh|.aws|.git-credentials|.netrc|_history|wallet.dat|/etc/shadow|/etc/passwd|os.environ|stringify(process.env"

var (
	secretClues  = lazyLiterals(secretMarks)
	takesSecrets = lazyRegexp(`["'/]\.ssh["'/, ]+id_\w+(?:[^.\w]|$)|["'/]\.aws["'/, ]+credentials|` +
		`["'/]\.(?:git-credentials|netrc|bash_history|zsh_history)|wallet\.dat|` +
		`(?:open|cat|read\w*)\W{1,3}/etc/(?:shadow|passwd)|(?:dumps|str|json=|data=|: *)\(?(?:dict\()?os\.environ\s*[),}]|` +
		`stringify\(process\.env\s*[),]`)
	sendsData = lazyRegexp(`\b(?:requests|httpx|axios|session)\.(?:post|put|get)\(|\burlopen\(|\bfetch\(|\bhttps?\.request\(|\.sendall\(|` +
		`\bsmtplib\b|\bcurl [^\n]*(?:-d|--data|-F|-T|POST)\b|\bsendBeacon\(`)
)
