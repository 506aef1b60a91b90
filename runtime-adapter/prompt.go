package adapter

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// OpenCode has no hook for instruction files or for a server's instructions, so they are cut
// out of the text that it has rendered. A changed file can imitate any of the markup around it;
// where a file ends is therefore learnt from the disk, never from the text.

const fileHeader = "Instructions from: "

// instructionFile is what is known of a path that a prompt names.
type instructionFile struct {
	text   string
	exists bool
	// covered says that the path is the lock's business. Others are left as they are.
	covered bool
	// approved is what the model may have of it, if anything: text, or else the text that was locked.
	approved    string
	hasApproved bool
}

// promptFilter rewrites the texts of one model request.
type promptFilter struct {
	file         func(path string) instructionFile
	serverPasses func(server, instructions string) bool

	// rendered holds the covered files that the request now has in their current form.
	rendered []string
}

// promptText is one text of a request. Its kind is "files" or "servers" for those parts of V2's
// prompt, "update" for the message by which V2 amends them, and "system" for V1's whole prompt.
type promptText struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
}

func (f *promptFilter) rewrite(text promptText) string {
	switch text.Kind {
	case "files":
		return f.files(text.Text)
	case "update":
		return f.update(f.servers(text.Text))
	case "system":
		return f.servers(f.files(text.Text))
	default:
		return f.servers(text.Text)
	}
}

// nextFile splits text at the first line that introduces a file or a URL.
func nextFile(text string) (before, path, after string, found bool) {
	at := 0
	for line := range strings.Lines(text) {
		path, isHeader := strings.CutPrefix(strings.TrimSuffix(line, "\n"), fileHeader)
		if isHeader && (filepath.IsAbs(path) || strings.Contains(path, "://")) {
			return text[:at], path, text[at+len(line):], true
		}
		at += len(line)
	}
	return text, "", "", false
}

// cutBody takes a file's text off the front of what follows its header, if that is all there is of it.
func cutBody(after, text string) (rest string, ok bool) {
	sections := []string{
		fileHeader, "<mcp_instructions>", "Skills provide", "</system-reminder>", "IMPORTANT: The user has requested structured output",
	}
	rest, ok = strings.CutPrefix(after, text)
	if !ok {
		rest, ok = strings.CutPrefix(after, strings.TrimPrefix(text, "\ufeff"))
	}
	next := strings.TrimLeft(rest, "\n")
	ends := next == "" || next != rest && slices.ContainsFunc(sections, func(section string) bool { return strings.HasPrefix(next, section) })
	return rest, ok && ends
}

// files gives each covered file its locked text, or takes it out. V2 keeps the text that a session
// began with, which may be older than the lock or may never have been in it.
func (f *promptFilter) files(text string) string {
	var out strings.Builder
	// After a text that is not the one on disk, nothing tells where it ends, and only what the disk confirms is kept.
	lost := false
	for {
		before, path, after, found := nextFile(text)
		if !lost {
			out.WriteString(before)
		}
		if !found {
			return out.String()
		}
		file := f.file(path)
		rest, confirmed := cutBody(after, file.text)
		confirmed = confirmed && file.exists
		switch {
		case confirmed && (!file.covered || file.hasApproved && file.approved == file.text):
			out.WriteString(fileHeader + path + "\n" + after[:len(after)-len(rest)])
		case file.covered && file.hasApproved:
			out.WriteString(fileHeader + path + "\n" + file.approved + "\n\n")
		case !file.covered && !lost:
			out.WriteString(fileHeader + path + "\n")
		}
		if file.hasApproved {
			f.rendered = append(f.rendered, path)
		}
		text, lost = after, lost || file.covered
		if confirmed {
			text, lost = rest, false
		}
	}
}

var fileUpdate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:The instructions from (.+) changed\. Here's the diff:|` +
		`(?:New instructions apply from|The instructions changed):\n` + fileHeader + `(.+))$`)
})

// update replaces V2's news of covered files, whose diffs cannot be checked, by the files as they
// are locked. Files come last in an update, but for the date.
func (f *promptFilter) update(text string) string {
	var out strings.Builder
	cut := false
	for _, match := range fileUpdate().FindAllStringSubmatchIndex(text, -1) {
		path := text[max(match[2], match[4]):max(match[3], match[5])]
		file := f.file(path)
		if file.covered && !cut {
			out.WriteString(text[:match[0]])
			cut = true
		}
		if cut && file.hasApproved && !slices.Contains(f.rendered, path) {
			f.rendered = append(f.rendered, path)
			out.WriteString(fileHeader + path + "\n" + file.approved + "\n\n")
		}
	}
	if !cut {
		return text
	}
	return strings.TrimSpace(out.String() + dateUpdate().FindString(text))
}

var dateUpdate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`Today's date is now: [A-Z][a-z]{2} [A-Z][a-z]{2} \d\d \d{4}$`)
})

// serverBlock cannot be imitated from inside, because OpenCode indents each line of the instructions.
var serverBlock = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?m)^  <server name=\"(.*)\">\n" +
		"(?:    Use tools from this server through `execute` under `tools\\[\"[\\w-]*\"\\]`\\.\n)?((?:    .*\n)*)  </server>\n?")
})

func (f *promptFilter) servers(text string) string {
	return serverBlock().ReplaceAllStringFunc(text, func(block string) string {
		match := serverBlock().FindStringSubmatch(block)
		if f.serverPasses(match[1], strings.ReplaceAll("\n"+match[2], "\n    ", "\n")) {
			return block
		}
		return ""
	})
}

// skillEntry is a skill as V1 holds it. A description can imitate the markup around it, so the entry is found by its whole text.
type skillEntry struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

func (s skillEntry) cutFrom(prompt string) string {
	start := "  <skill>\n    <name>" + s.Name + "</name>\n    <description>" + s.Description + "</description>\n"
	at := strings.LastIndex(prompt, start)
	if at < 0 {
		return prompt
	}
	_, after, _ := strings.Cut(prompt[at+len(start):], "  </skill>\n")
	return prompt[:at] + after
}
