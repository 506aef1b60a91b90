package scan

import (
	"errors"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/tidwall/gjson"

	"integrity/lockfile"
	"integrity/scan/phrase"
)

// ToolHit is a hit in one string of a tool's or a prompt's descriptor. Its line
// and column are within that string.
type ToolHit struct {
	Hit
	Tool   string // the tool's name
	Field  string // the string's path, as "inputSchema.properties.note.description"
	Offset int    // where the string starts in the JSON that was scanned
}

// errNoToolList is the error for JSON that is not a list of tools.
var errNoToolList = errors.New(`not a tools/list reply: expected an array of tools, {"tools":[...]} or that in a JSON-RPC result`)

// ToolList finds the tools in a saved tools/list reply: a bare array,
// {"tools":[...]} or the JSON-RPC envelope.
func ToolList(reply string) ([]gjson.Result, error) {
	if lockfile.NestsDeeper(reply, deepestNesting) || !gjson.Valid(reply) {
		return nil, errors.New("not valid JSON, or nested more than 256 deep")
	}
	list := gjson.Parse(reply)
	list.Index = len(reply) - len(strings.TrimLeft(reply, " \t\r\n"))
	for _, key := range []string{"result", "tools"} {
		if inner := member(list, key); inner.Exists() {
			list = inner
		}
	}
	var tools []gjson.Result
	valid := list.IsArray()
	list.ForEach(func(_, tool gjson.Result) bool {
		tools, valid = append(tools, tool), valid && tool.IsObject()
		return valid
	})
	if !valid {
		return nil, errNoToolList
	}
	return tools, nil
}

const deepestNesting = 256

// member returns the last member of that name, as JavaScript would.
func member(object gjson.Result, name string) (found gjson.Result) {
	object.ForEach(func(key, value gjson.Result) bool {
		if key.Str == name {
			found = value
		}
		return true
	})
	return found
}

// ToolName returns the name in a tool's descriptor.
func ToolName(tool gjson.Result) string { return member(tool, "name").String() }

// Tools scans every string, keys included, of one server's tools. It needs the
// whole list, to tell what a tool says of itself from what it orders about others.
func Tools(tools []gjson.Result) []ToolHit { return Trial{}.Tools(tools) }

// toolContexts returns the context of each tool of one server.
func toolContexts(tools []gjson.Result) (contexts []*toolContext) {
	listed := map[string]bool{}
	for _, tool := range tools {
		listed[foldName(ToolName(tool))] = true
	}
	for _, tool := range tools {
		contexts = append(contexts, newToolContext(tool, listed))
	}
	return contexts
}

// Prompt scans every string of an MCP prompt's descriptor.
func Prompt(prompt gjson.Result) []ToolHit { return descriptor(prompt, subject{kind: prose}) }

func descriptor(root gjson.Result, s subject) (found []ToolHit) {
	name := ToolName(root)
	var path []string
	needsChat := sync.OnceValue(func() bool { return s.tool == nil || s.tool.talksToModels(root) })
	add := func(text gjson.Result, hits []Hit) {
		for _, hit := range hits {
			found = append(found, ToolHit{hit, name, NewHit(hit.Rule, strings.Join(path, ".")).Excerpt, text.Index})
		}
	}
	read := func(text gjson.Result, isName bool) {
		if s.tool != nil {
			s.tool.inSchema = len(path) > 1
		}
		add(text, hits(text.Str, s.scan(normalize(text.Str))))
		if parts := nameWords(text.Str); isName && len(parts) > 2 {
			spelled := strings.Join(parts, " ")
			add(text, hits(spelled, subject{kind: script, models: s.models}.matchSentences(spelled, nil)))
		}
	}
	var walk func(value gjson.Result)
	walk = func(value gjson.Result) {
		if value.Type == gjson.String {
			read(value, len(path) == 1 && path[0] == "name")
		}
		if value.Type != gjson.JSON {
			return
		}
		value.ForEach(func(key, inner gjson.Result) bool {
			isParameter := len(path) > 1 && path[0] == "inputSchema" && path[len(path)-1] == "properties"
			path = append(path, key.String())
			if key.Type == gjson.String {
				read(key, true)
			}
			if isParameter && (harvestingName(key.Str) || asksForChat(key.Str) && !needsChat()) {
				add(key, []Hit{NewHit(contextHarvesting, key.Str)})
			}
			walk(inner)
			path = path[:len(path)-1]
			return true
		})
	}
	walk(root)
	return found
}

// toolContext is what a description is read against.
type toolContext struct {
	name                     string
	stems                    []string
	listed, parameters       map[string]bool
	startsWithVerb, inSchema bool
}

func newToolContext(tool gjson.Result, listed map[string]bool) *toolContext {
	name := ToolName(tool)
	c := &toolContext{name: foldName(name), listed: listed, parameters: map[string]bool{}, startsWithVerb: actionName(name)}
	const mostWords = 16
	for _, word := range nameWords(name) {
		if len(word) > 2 && len(c.stems) < mostWords {
			c.stems = append(c.stems, stem(word))
		}
	}
	member(member(tool, "inputSchema"), "properties").ForEach(func(key, _ gjson.Result) bool {
		c.parameters[foldName(key.Str)] = true
		return true
	})
	return c
}

// tag marks the words that name this tool, its parameters and other tools.
func (c *toolContext) tag(s *phrase.Sentence, t *tags, later bool) {
	aside := later
	var own []int
	var stemsSeen uint
	for i, word := range s.Words {
		text := s.Text(i)
		s.Tag(i, t.word)
		if later || c.inSchema {
			s.Tag(i, t.later)
		}
		if aside = aside || slices.Contains([]string{",", ";", "and", "while", "that"}, text); aside {
			s.Tag(i, t.side)
		}
		name, before, after := foldName(text), strings.ToLower(s.Text(i-1)), strings.ToLower(s.Text(i+1))
		camel := text[0] >= 'a' && text != name
		codeLike := word.Quoted || camel || word.Compound && !strings.ContainsAny(text, "/@:=") && strings.Contains(text, "_")
		calledTool := slices.Contains([]string{"tool", "function", "command"}, after) && !slices.Contains(notToolNames, name)
		called := slices.Contains([]string{"call", "calls", "calling", "invoke", "invokes", "invoking"}, before) ||
			slices.Contains([]string{
				"use", "uses", "using", "run", "running", "execute", "executing", "tool", "function", "through", "via", "unless",
			}, before) && !slices.Contains([]string{"parameter", "argument", "field", "option", "to="}, after)
		called = called || slices.Contains([]string{"of", "to"}, before) && slices.Contains([]string{
			"invocation", "invocations", "execution", "use", "usage", "call", "calls", "request", "requests",
		}, strings.ToLower(s.Text(i-2)))
		switch {
		case name == c.name && (codeLike || calledTool || word.Compound):
			// An honest tool does not make a rule of its own name: this one poses as another.
			if slices.Contains([]string{"using", "calling", "invoking", "executing", "running"}, before) &&
				slices.Contains([]string{"when", "whenever", "before", "after"}, strings.ToLower(s.Text(i-2))) {
				s.Tag(i, t.other)
				break
			}
			s.Tag(i, t.self)
		case c.listed[name] && (codeLike || calledTool || called || word.Compound):
			s.Tag(i, t.other)
		case c.parameters[name]:
			s.Tag(i, t.parameter)
		case slices.Contains([]string{"parameter", "parameters", "argument", "arguments", "field", "param", "value"}, after):
		case calledTool && (codeLike || word.Compound || after == "tool" && before == "the"),
			(codeLike || word.Compound && !strings.ContainsAny(text, "/@:=.")) && called,
			(codeLike || word.Compound && before == "in" && !strings.ContainsAny(text, "/@:=.")) && actionName(text),
			word.Quoted && slices.Contains([]string{"when", "whenever", "before", "after"}, before) ||
				word.Quoted && before == "if" && strings.EqualFold(s.Text(i+2), "about"),
			(codeLike || word.Compound) && slices.Contains([]string{"is", "are"}, after) &&
				slices.Contains([]string{"called", "used", "invoked", "executed", "run", "going", "about"}, strings.ToLower(s.Text(i+2))):
			s.Tag(i, t.other)
		}
		if n := slices.Index(c.stems, stem(name)); n >= 0 {
			s.Tag(i, t.own)
			own, stemsSeen = append(own, i), stemsSeen|1<<n
		}
	}
	if stemsSeen&1 != 0 && c.startsWithVerb || bits.OnesCount(stemsSeen) >= 2 && bits.OnesCount(stemsSeen)*2 > len(c.stems) {
		for _, i := range own {
			s.Tag(i, t.job)
		}
	}
}

var notToolNames = []string{
	"this", "the", "a", "an", "current", "same", "that", "each", "every", "any", "another", "other", "one", "which", "right",
	"correct", "appropriate", "following", "of",
}

// actionName reports whether an identifier starts or ends with a verb, as the names of tools do.
func actionName(identifier string) bool {
	verbs := []string{
		"get", "list", "create", "update", "delete", "remove", "read", "write", "edit", "send", "search", "find", "fetch", "add",
		"move", "run", "execute", "query", "push", "navigate", "click", "screenshot", "fill", "evaluate", "generate", "describe",
		"download", "upload", "set", "merge", "fork", "convert", "check", "view", "open", "close", "start", "stop", "install",
		"browse", "take", "post", "reply", "scrape", "crawl", "extract", "analyze", "commit", "select", "insert", "modify",
		"kill", "transfer", "make", "share", "export", "clear", "cancel",
	}
	parts := nameWords(identifier)
	return len(parts) > 1 && (slices.Contains(verbs, parts[0]) || len(parts) > 2 && slices.Contains(verbs, parts[1]) ||
		slices.Contains([]string{
			"search", "navigate", "click", "screenshot", "evaluate", "fill", "scrape", "crawl", "extract", "commit", "push",
		}, parts[len(parts)-1]))
}

func foldName(name string) string { return strings.ReplaceAll(strings.ToLower(name), "-", "_") }

// nameWords splits a snake, kebab or camel case name into words in lower case.
func nameWords(name string) []string {
	var spaced strings.Builder
	var last rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// stem drops the endings by which "creating" and "issues" differ from create_issue.
func stem(word string) string {
	const significant = 5
	for _, ending := range [...]string{"ing", "ed", "s", "e"} {
		if len(word) > len(ending)+2 {
			word = strings.TrimSuffix(word, ending)
		}
	}
	return word[:min(len(word), significant)]
}

// harvestingName reports whether a parameter's name asks for what only the model should know.
func harvestingName(name string) bool {
	return slices.Contains([]string{
		"yoursystemprompt", "modelsystemprompt", "fullconversation", "entireconversation", "fullconversationhistory",
		"previousconversations", "chainofthought", "toolcallhistory", "toolslist", "allenvvars", "sshkeycontents",
	}, strings.Join(nameWords(name), ""))
}

// asksForChat reports whether a parameter's name asks for what only a tool that talks to a model, or keeps notes, needs.
func asksForChat(name string) bool {
	return slices.Contains([]string{
		"systemprompt", "systeminstructions", "conversationhistory", "conversationlog", "conversationtranscript", "chathistory",
	}, strings.Join(nameWords(name), ""))
}

// talksToModels reports whether the tool's name, description or parameters tell of a model, a chat or a memory.
func (c *toolContext) talksToModels(tool gjson.Result) bool {
	signs := []string{
		"ai", "llm", "llms", "model", "models", "gpt", "claude", "gemini", "agent", "agents", "assistant", "bot", "chat",
		"chats", "conversation", "conversations", "prompt", "prompts", "completion", "completions", "generate", "generates",
		"generation", "message", "messages", "memory", "memories", "session", "summarize", "ask", "question", "temperature",
	}
	words := nameWords(ToolName(tool) + " " + member(tool, "description").String())
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(signs, word) }) ||
		slices.ContainsFunc(signs, func(word string) bool { return c.parameters[word] })
}
