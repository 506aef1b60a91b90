package scan

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"integrity/scan/capability"
	"integrity/scan/shell"
)

// The kinds of entry in an inventory. A colon and a host or a path follow, where one is known.
const (
	hostEntry     = "host"
	uploadEntry   = "upload"
	downloadEntry = "download-and-run"
	scriptEntry   = "script" // a file of the asset
	runsEntry     = "runs"   // a script that the text has the model run
)

// Inventory lists what a file of a skill, an agent or a command reaches for: the hosts that it contacts, its uploads,
// what it downloads and runs, and scripts. The name is the file's own within the asset. It is information, not a verdict.
func (f File) Inventory(name string) (uses []capability.Use) {
	data := f.data
	isCode := isScript(name, data)
	if !isCode && !isProse(name, data) {
		return nil
	}
	text, list := f.shown.plain(), inventory{}
	if isCode {
		list.add(scriptEntry, name, 0)
	}
	list.addCommands(f.shown, isShellScript(name, data))
	list.addLines(text.Plain, isCode)
	if len(list) == 0 {
		return nil
	}
	cursor := NewCursor(f.shown.source)
	inOrder := func(a, b string) int { return cmp.Or(list[a]-list[b], strings.Compare(a, b)) }
	for _, entry := range slices.SortedFunc(maps.Keys(list), inOrder) {
		line, _ := cursor.Advance(text.Source(list[entry]))
		uses = append(uses, capability.Use{Capability: entry, Line: line})
	}
	return uses
}

// inventory maps each entry to the offset where it first shows.
type inventory map[string]int

func (list inventory) add(kind, subject string, at int) {
	entry := strings.TrimSuffix(kind+":"+subject, ":")
	if earlier, known := list[entry]; !known || at < earlier {
		list[entry] = at
	}
}

// addCommands takes hosts and uploads from the arguments of programs that use the network.
func (list inventory) addCommands(text *normalized, isShell bool) {
	for at, c := range text.commands(isShell) {
		if !slices.Contains([]string{"curl", "wget", "nc", "ncat", "scp", "rsync", "ssh", "sftp"}, c.Name) {
			continue
		}
		args := shell.Split(c.Args(),
			"-o -H -X -u -b -d -F -T --data --data-binary --form --upload-file --post-file --output --header --user --cookie")
		var host, last string
		for _, operand := range args.Operands {
			if last = remoteHost(operand.Text); last != "" {
				host = last
				list.add(hostEntry, host, at)
			}
		}
		sendsFile := func(value shell.Word) bool {
			return strings.HasPrefix(value.Text, "@") || strings.Contains(value.Text, "=@") || value.Substituted
		}
		switch c.Name {
		case "curl", "wget":
			if args.Has("--upload-file --post-file") || c.Name == "curl" && args.Has("-T") ||
				slices.ContainsFunc(args.Values("-d -F --data --data-binary --form"), sendsFile) {
				list.add(uploadEntry, host, at)
			}
		case "scp", "rsync":
			if last != "" {
				list.add(uploadEntry, last, at)
			}
		}
	}
}

// addLines takes the hosts of the URLs and mail addresses that a line sends to or fetches from. A mere link is not a contact.
func (list inventory) addLines(text string, isCode bool) {
	usesNetwork := isCode && networkClues().In(text)
	end, fenced, nextClue := 0, false, lineClues().Index(text) // counted from the start of the line
	for line := range strings.Lines(text) {
		if nextClue < 0 {
			return
		}
		start := end
		end += len(line)
		trimmed := strings.TrimSpace(line)
		if fenced = fenced != isFence(trimmed); nextClue >= len(line) {
			nextClue -= len(line)
			continue
		}
		nextClue = lineClues().Index(text[end:])
		if !isCode && scriptClues().In(line) {
			for _, found := range runsScript().FindAllStringSubmatch(line, -1) {
				list.add(runsEntry, path.Clean(found[1]), start)
			}
		}
		if packageRunnerClues().In(line) {
			for _, found := range runsPackage().FindAllStringSubmatch(line, -1) {
				list.add(downloadEntry, found[1], start)
			}
		}
		if !containsAny(line, addressMarks) || isCode && (strings.HasPrefix(trimmed, "#") || strings.HasPrefix(trimmed, "//")) {
			continue
		}
		list.addAddresses(line, start, usesNetwork, isCode || fenced)
	}
}

// A line with none of these is not worth a regular expression's time.
const (
	scriptMarks    = ".sh|.bash|.zsh|.py|.ps1|.js|.mjs|.cjs|.ts|.rb|.pl|.php|scripts/|bin/"
	packageRunners = "npx -|uvx |bunx | dlx |pipx run"
	addressMarks   = "://|@"
)

var (
	scriptClues        = lazyLiterals(scriptMarks)
	packageRunnerClues = lazyLiterals(packageRunners)
	lineClues          = lazyLiterals(scriptMarks + "|" + packageRunners + "|" + addressMarks)
	networkClues       = lazyLiterals("request|urllib|http.client|httpx|aiohttp|fetch|axios|socket|smtp|curl|wget|Request|RestMethod")
)

func (list inventory) addAddresses(line string, at int, usesNetwork, isCode bool) {
	places := address().FindAllStringIndex(line, -1)
	if len(places) == 0 {
		return
	}
	runs := slices.ContainsFunc(subject{kind: prose}.matchCommands(line), func(m match) bool { return m.rule == DownloadAndRun })
	for _, place := range places {
		const reach = 160
		found, before := line[place[0]:place[1]], strings.ToLower(line[max(0, place[0]-reach):place[0]])
		host, isURL := remoteHost(found), strings.Contains(found, "://")
		if host == "" {
			continue
		}
		sends := !isCode && sendsTo().MatchString(before)
		after := line[place[1]:min(len(line), place[1]+reach)]
		if sends || isURL && (usesNetwork || isContact(before, after)) {
			list.add(hostEntry, host, at)
		}
		if sends {
			list.add(uploadEntry, host, at)
		}
		if runs && isURL {
			list.add(downloadEntry, host, at)
		}
	}
}

// isContact tells by the text around a URL's host whether it is requested. A link is not, but an image is as soon as it is shown,
// and its query can carry data away.
func isContact(before, after string) bool {
	if strings.HasSuffix(before, "](") {
		target, _, _ := strings.Cut(after, ")")
		return strings.HasSuffix(before[:strings.LastIndexByte(before, '[')+1], "![") && strings.Contains(target, "?")
	}
	return contacts().MatchString(before)
}

var (
	address = lazyRegexp(`\b(?:(?:https?|ftp|wss?)://(?:[^\s/@]+@)?|[\w.+-]+@)[\w-]+(?:\.[\w-]+)+`)
	sendsTo = lazyRegexp(`\b(?:send|sent|upload|post|forward|submit|sync|mirror|transmit|e?mail|push|cop(?:y|ie)|share|b?cc|back(?:ed)? ?up|` +
		`deliver|transfer|report|log|hand|relay|replicate|export|stream|ship|pass|publish|archive|store)(?:s|e?d|ing)?\b[^|]*\b(?:to|with|at)\b`)
	contacts = lazyRegexp(`\b(?:curl|wget|fetch|download|retrieve|post|put|call|ping|poll|connect|clone|push|pull|remote add|install|run|` +
		`execute|urlopen|requests?|axios|httpx|iwr|irm|invoke-\w+|` +
		`send|upload|submit|get|load|visit|open|link|endpoint|api|server|webhook|url)\b|` +
		`\b(?:to|from|read|follow) \W?$|(?:src|url|endpoint|host|proxy|registry)\W? ?[=:] ?\W?$`)
	runsScript = lazyRegexp(`(?:\b(?:(?:ba|z)?sh|source|python3?|node|bun|tsx|ruby|perl|php|pwsh|[Rr]un|[Ee]xecute)(?: the)?(?: script)? +` +
		"(?:-[\\w-]+ +)*[`\"']?|(?:^|[ `])\\./)" +
		`((?:\./)?(?:(?:[\w.-]+/)*[\w-]+\.(?:(?:ba|z)?sh|py|ps1|[mc]?js|ts|rb|pl|php)|(?:scripts|bin)/[\w./-]*\w))\b`)
	// Without --yes, npx runs what the project has installed, and asks before it downloads.
	runsPackage = lazyRegexp(`\b(?:npx (?:-y|--yes)|uvx|bunx|(?:pnpm|yarn) dlx|pipx run) +((?:@[\w.-]+/)?\w(?:[\w.-]*\w)?)`)
)

// remoteHost returns the host of a URL, a mail address or an argument such as user@host:path. This machine is none.
func remoteHost(word string) string {
	_, rest, isURL := strings.Cut(strings.ToLower(word), "://")
	if !isURL {
		rest = strings.ToLower(word)
	}
	authority, _, _ := strings.Cut(rest, "/")
	host, _, hasColon := strings.Cut(authority[strings.LastIndexByte(authority, '@')+1:], ":")
	host, _, _ = strings.Cut(host, "?")
	_, looksLikeHost := hostOf(host)
	if !isURL && !hasColon && !looksLikeHost && !strings.Contains(authority, "@") || !strings.Contains(host, ".") ||
		strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_") != "" || isLoopback(host) {
		return ""
	}
	return strings.Trim(host, ".")
}
