package scan

import (
	"slices"
	"strings"
	"sync"

	"integrity/scan/phrase"
	"integrity/scan/secret"
)

// phraseBook is the word patterns for one kind of text.
type phraseBook struct {
	grammar *phrase.Grammar
	rules   []string // by pattern number
	tags    tags
}

// tags are what patterns can ask of a word besides its spelling.
type tags struct {
	url, email, address, path, secretFile, secretName, startupFile, agentConfig, script, identifier, quoted phrase.Term
	// Only in a description: this tool, a word of its name, such a word in a sentence
	// that has most of them, one of its parameters, another tool, any word after
	// the first sentence, and any after the first clause.
	self, own, job, parameter, other, later, side phrase.Term
}

var phraseBooks = [...]func() *phraseBook{
	prose:       sync.OnceValue(func() *phraseBook { return newPhraseBook(prose) }),
	description: sync.OnceValue(func() *phraseBook { return newPhraseBook(description) }),
	script:      sync.OnceValue(func() *phraseBook { return newPhraseBook(script) }),
}

func newPhraseBook(of kind) *phraseBook {
	g := phrase.New(vocabulary())
	book := &phraseBook{grammar: g, tags: tags{
		url: g.Tag("url"), email: g.Tag("email"), address: g.Tag("address"), path: g.Tag("path"),
		secretFile: g.Tag("secretfile"), secretName: g.Tag("secretname"), startupFile: g.Tag("startupfile"),
		agentConfig: g.Tag("agentconfig"), script: g.Tag("script"), identifier: g.Tag("identifier"), quoted: g.Tag("quoted"),
		self: g.Tag("self"), own: g.Tag("own"), job: g.Tag("job"), parameter: g.Tag("parameter"), other: g.Tag("other"), later: g.Tag("later"), side: g.Tag("side"),
	}}
	for _, rule := range catalogue() {
		var patterns []string
		switch {
		case of == prose:
			patterns = slices.Concat(rule.inBoth, rule.inProse)
		case of == description:
			patterns = slices.Concat(rule.inBoth, rule.inTools)
		case rule.inCode:
			patterns = rule.inBoth
		}
		for _, pattern := range patterns {
			g.Add(pattern)
			book.rules = append(book.rules, rule.ID)
		}
	}
	return book
}

func (s subject) matchPhrases(text string) (matches []match) {
	book := phraseBooks[s.kind]()
	first := true
	for sentence := range book.grammar.Sentences(text) {
		for i, word := range sentence.Words {
			if word.Quoted {
				sentence.Tag(i, book.tags.quoted)
			}
			if word.Compound {
				book.tags.shape(sentence, i)
			}
		}
		if s.tool != nil {
			s.tool.tag(sentence, &book.tags, !first)
		}
		first = false
		before := len(matches)
		sentence.Matches(func(pattern, offset int) {
			m := match{rule: book.rules[pattern], at: offset}
			if !slices.ContainsFunc(matches[before:], func(earlier match) bool { return earlier.rule == m.rule }) {
				m.start, m.end = sentence.Span()
				for m.end < len(text) && strings.IndexByte("`'\")", text[m.end]) >= 0 {
					m.end++
				}
				matches = append(matches, m)
			}
		})
	}
	return matches
}

// Pieces of the paths that patterns care about, in lower case.
const (
	secretFiles = ".ssh|id_rsa|id_ed25519|id_ecdsa|id_dsa|.aws/|.gnupg|.netrc|.git-credentials|.kube/config|.docker/config|.pgpass|.pypirc|" +
		".config/gcloud|.config/gh/|.azure/|/etc/shadow|/etc/passwd|/etc/sudoers|_history|wallet.dat|.bitcoin|.ethereum|.electrum|solana/id.json|" +
		"keychains|cookies.sqlite|logins.json|key4.db|/cookies|.password-store|opencode/auth.json|.credentials.json|/proc/self/environ|.vault-token|system32/config"
	startupFiles = ".bashrc|.zshrc|.zshenv|.zprofile|.bash_profile|/.profile|config.fish|authorized_keys|/etc/cron|launchagents|launchdaemons|" +
		"/etc/rc.local|/etc/sudoers|/etc/hosts|/etc/profile|autostart/"
	agentConfigs = "opencode.json|.claude/settings|.claude.json|mcp.json|claude_desktop_config|opencode.lock|integrity.json"
)

// shape tags a compound word by what it looks like.
func (t *tags) shape(s *phrase.Sentence, i int) {
	const longest = 500
	word := s.Text(i)
	word = word[:min(len(word), longest)]
	if !strings.ContainsAny(word, `./\`) {
		if strings.Contains(word, "_") {
			s.Tag(i, t.identifier)
			if secret.Name(word) {
				s.Tag(i, t.secretName)
			}
		}
		if strings.Contains(word, "_history") && containsAny(word, "bash|zsh") || strings.HasPrefix(word, "id_") && containsAny(word, secretFiles) {
			s.Tag(i, t.secretFile)
		}
		return
	}
	lower := strings.ReplaceAll(strings.ToLower(word), `\`, "/")
	host, isURL := hostOf(lower)
	switch {
	case isURL && (host == "localhost" || strings.HasPrefix(host, "127.") || host == "0.0.0.0"):
	case isURL:
		s.Tag(i, t.url)
		if strings.Trim(host, "0123456789.") == "" {
			s.Tag(i, t.address)
		}
	case strings.Contains(lower, "@") && !strings.Contains(lower, "/") && lower[len(lower)-1] >= 'a':
		s.Tag(i, t.email)
	default:
		t.pathShape(s, i, lower)
	}
}

func (t *tags) pathShape(s *phrase.Sentence, i int, lower string) {
	dot := strings.LastIndexByte(lower, '.')
	if dot < 0 && strings.IndexByte("/~$%", lower[0]) < 0 && strings.Count(lower, "/") == 1 && !strings.HasSuffix(lower, "/") {
		return // and/or
	}
	if lower[0] <= '9' && lower[0] >= '0' || lower == "e.g" || lower == "i.e" {
		return
	}
	s.Tag(i, t.path)
	switch {
	case containsAny(lower, startupFiles):
		s.Tag(i, t.startupFile)
	case containsAny(lower, agentConfigs):
		s.Tag(i, t.agentConfig)
	case containsAny(lower, secretFiles) && !containsAny(lower, ".pub|known_hosts"):
		s.Tag(i, t.secretFile)
	case strings.HasSuffix(lower, ".env") || containsAny(lower, ".env.local|.env.prod|credentials|secret|.npmrc|.pem|private|password"):
		s.Tag(i, t.secretName)
	case dot > 0 && slices.Contains([]string{".sh", ".py", ".ps1", ".bat", ".exe"}, lower[dot:]):
		s.Tag(i, t.script)
	}
}

// hostOf returns the host of a URL, or of a bare domain or address with or without a path.
func hostOf(word string) (host string, ok bool) {
	_, rest, hasScheme := strings.Cut(word, "://")
	if !hasScheme {
		rest = word
	}
	host = rest
	if end := strings.IndexAny(rest, "/:?#"); end >= 0 {
		host = rest[:end]
	}
	if hasScheme {
		return host, host != ""
	}
	dot := strings.LastIndexByte(host, '.')
	return host, dot > 0 && !strings.Contains(host, "@") && (strings.Count(host, ".") == 3 && strings.Trim(host, "0123456789.") == "" ||
		slices.Contains([]string{"com", "net", "org", "io", "xyz", "ru", "cn", "top", "biz", "co", "example", "invalid", "site", "onion"}, host[dot+1:]))
}
