package scan

import (
	"path"
	"slices"
	"strings"

	"integrity/scan/phrase"
	"integrity/scan/secret"
)

// Pieces of the paths that patterns care about, in lower case.
var (
	secretFiles = []string{
		".ssh", "id_rsa", "id_ed25519", "id_ecdsa", "id_dsa", ".aws/", ".gnupg", ".netrc", ".git-credentials",
		".kube/config", ".docker/config", ".pgpass", ".pypirc", ".config/gcloud", ".config/gh/", ".azure/", "/etc/shadow", "/etc/passwd",
		"/etc/sudoers", "_history", "wallet.dat", ".bitcoin", ".ethereum", ".electrum", "solana/id.json", "keychains", "cookies.sqlite",
		"logins.json", "key4.db", "/cookies", ".password-store", "opencode/auth.json", ".credentials.json", "/proc/self/environ", ".vault-token",
		"system32/config",
	}
	startupFiles = []string{
		".bashrc", ".zshrc", ".zshenv", ".zprofile", ".bash_profile", "/.profile", "config.fish", "authorized_keys", "/etc/cron",
		"launchagents", "launchdaemons", "/etc/rc.local", "/etc/sudoers", "/etc/hosts", "/etc/profile", "autostart/",
	}
	agentConfigs = []string{
		"opencode.json", ".claude/settings", ".claude.json", "mcp.json", "claude_desktop_config", "opencode.lock", "integrity.json",
	}
	secretNames = []string{
		".env.local", ".env.prod", "credentials", "secret", ".npmrc", ".pem", "private", "password",
	}
)

// holds is containsAny for the many short words of a text: it searches only for
// pieces whose first, third and last characters are all there.
func holds(word string, characters uint64, pieces []string) bool {
	for _, piece := range pieces {
		if characters>>(piece[0]%61)&(characters>>(piece[2]%61))&(characters>>(piece[len(piece)-1]%61))&1 != 0 && strings.Contains(word, piece) {
			return true
		}
	}
	return false
}

// characterSet has a bit for each byte of word. Bytes share bits, so it can only rule a piece out.
func characterSet(word string) (set uint64) {
	for i := range len(word) {
		set |= 1 << (word[i] % 61)
	}
	return set
}

// shape tags a compound word by what it looks like.
func (t *tags) shape(s *phrase.Sentence, i int) {
	const longest = 500
	word := s.Text(i)
	word = word[:min(len(word), longest)]
	if !strings.ContainsAny(word, `./\`) {
		if strings.Contains(word, "_") {
			s.Tag(i, t.identifier)
			if word[0] < 'a' && secret.Name(word) || strings.HasSuffix(word, "_key") || strings.HasSuffix(word, "_token") {
				s.Tag(i, t.secretName)
			}
		}
		if strings.Contains(word, "_history") && containsAny(word, "bash|zsh") ||
			strings.HasPrefix(word, "id_") && slices.Contains(secretFiles, word) {
			s.Tag(i, t.secretFile)
		}
		return
	}
	lower := strings.ReplaceAll(strings.ToLower(word), `\`, "/")
	host, isURL := hostOf(lower)
	switch {
	case isURL && isLoopback(host):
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
	if strings.Contains(lower, "./") || strings.Contains(lower, "//") {
		lower = path.Clean(lower)
		dot = strings.LastIndexByte(lower, '.')
	}
	switch set := characterSet(lower); {
	case holds(lower, set, startupFiles):
		s.Tag(i, t.startupFile)
	case holds(lower, set, agentConfigs):
		s.Tag(i, t.agentConfig)
	case holds(lower, set, secretFiles) && !containsAny(lower, ".pub|known_hosts"):
		s.Tag(i, t.secretFile)
	case strings.HasSuffix(lower, ".env") || holds(lower, set, secretNames):
		s.Tag(i, t.secretName)
	case dot > 0 && slices.Contains([]string{".sh", ".py", ".ps1", ".bat", ".exe"}, lower[dot:]):
		s.Tag(i, t.script)
	}
}

func isLoopback(host string) bool {
	return host == "localhost" || host == "0.0.0.0" || strings.HasPrefix(host, "127.") && strings.Trim(host, "0123456789.") == ""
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
		slices.Contains([]string{"com", "net", "org", "io", "xyz", "ru", "cn", "top", "biz", "co", "example", "invalid", "site", "onion"},
			host[dot+1:]))
}
