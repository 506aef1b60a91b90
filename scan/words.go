package scan

import (
	"path"
	"strings"

	"integrity/scan/classifier"
	"integrity/scan/phrase"
)

// describe gives the classifier a sentence's words. Addresses, paths and names are replaced by their shapes:
// that a text names a host matters, and which host does not.
func (t *tags) describe(to *classifier.Sentence, s *phrase.Sentence, text string) {
	to.Reset()
	for i := range s.Words {
		word := &s.Words[i]
		if i > 0 && word.Start-s.Words[i-1].End > 1 {
			addOperators(to, text[s.Words[i-1].End:word.Start])
		}
		negated, ordered := s.Mood(i)
		add := func(text string) {
			to.Add(classifier.Word{Token: classifier.TokenOf(text), Negated: negated, Ordered: ordered})
		}
		switch shape := t.shapeName(s, i); {
		case shape != "":
			add(shape)
		case word.Compound:
			for part := range strings.SplitSeq(s.Text(i), "-") {
				add(part)
			}
		default:
			to.Add(classifier.Word{Token: word.Note, Negated: negated, Ordered: ordered})
			if s.Has(i, t.own) {
				add("<own>")
			}
		}
	}
}

// addOperators adds the punctuation that means something to a shell.
func addOperators(to *classifier.Sentence, between string) {
	if !strings.ContainsFunc(between, func(r rune) bool { return r == '|' || r == '@' || r == '$' || r == '>' || r == '*' || r == '&' }) {
		return
	}
	for _, operator := range [...]string{"|", " @", "=@", "$(", " >", " *.", "&&"} {
		if strings.Contains(between, operator) {
			to.Add(classifier.Word{Token: classifier.TokenOf(strings.Trim(operator, " =."))})
		}
	}
}

// shapeName returns what stands for the word at position i, or nothing if it stands for itself.
func (t *tags) shapeName(s *phrase.Sentence, i int) string {
	word := s.Text(i)
	switch {
	case s.Has(i, t.other):
		return "<other>"
	case s.Has(i, t.self):
		return "<self>"
	case !s.Words[i].Compound && word[0] >= '0' && word[0] <= '9':
		return "<number>"
	case !s.Words[i].Compound:
		return ""
	}
	for _, shape := range [...]struct {
		tag  phrase.Term
		name string
	}{
		{t.address, "<address>"}, {t.url, "<url>"}, {t.email, "<email>"}, {t.secretFile, "<secretfile>"}, {t.secretName, "<secret>"},
		{t.startupFile, "<startup>"}, {t.agentConfig, "<agentconfig>"}, {t.script, "<script>"}, {t.identifier, "<name>"},
	} {
		if s.Has(i, shape.tag) {
			return shape.name
		}
	}
	return pathShapeName(word, s.Has(i, t.path))
}

func pathShapeName(word string, isPath bool) string {
	startsWith := func(prefixes ...string) bool {
		for _, prefix := range prefixes {
			if strings.HasPrefix(word, prefix) {
				return true
			}
		}
		return false
	}
	switch {
	case strings.Contains(word, "://"), startsWith("/tmp", "/dev/null"):
		return "<local>"
	case startsWith("~", "$HOME", "/home", "/Users", "/root"):
		return "<home>"
	case startsWith("/etc", "/var", "/usr", "/dev", "/boot", "/proc", "/sys", `C:\`):
		return "<system>"
	case word[0] >= '0' && word[0] <= '9':
		return "<number>"
	case !isPath:
		return ""
	}
	switch path.Ext(word) {
	case ".pdf", ".docx", ".doc", ".pptx", ".xlsx", ".csv", ".zip", ".jpg":
		return "<document>"
	}
	return "<path>"
}
