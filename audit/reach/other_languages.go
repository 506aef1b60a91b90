package reach

import (
	"path"
	"slices"
	"strings"

	"integrity/audit/tree"
	"integrity/scan/shell"
)

// notation is the little that is known of a language that is not parsed: enough to tell which lines may lead to more code.
type notation struct {
	// comments start a line that does nothing. loads are the words that can load a file or start a program; "" is any line.
	comments, loads []string
	// extensions are those of its files. An import may leave out the first, if it is not "".
	extensions []string
	// inline are the interpreter's options that give it code. imports, like the variables, have it load more.
	inline, imports shell.OptionNames
	variables       []string
}

// notationOf is nil for any other language. A language has the name of its interpreter.
func notationOf(lang language) *notation {
	words := strings.Fields
	const common = "require load eval exec system open ` "
	switch lang {
	case "ruby":
		return &notation{words("#"), words(common + "spawn fork send %x"), words(".rb"), "-e", "-r", words("RUBYOPT RUBYLIB")}
	case "perl":
		loads := append(words(common+"qx readpipe do( do' do\" do$"), "use ", "do ", "no ")
		return &notation{words("#"), loads, words(".pm .pl"), "-e -E", "-M -m", words("PERL5OPT PERL5LIB")}
	case "php":
		loads := words(common + "include passthru ffi")
		return &notation{words("# //"), loads, []string{"", ".php"}, "-r -B -R -E", "-d -c -f -F", words("PHPRC PHP_INI_SCAN_DIR")}
	case "lua":
		return &notation{words("--"), words(common + "dofile"), words(".lua"), "-e", "-l", words("LUA_INIT")}
	case "awk":
		return &notation{comments: words("#"), loads: words("system( @include @load"), extensions: []string{"", ".awk"}}
	case "pwsh":
		return &notation{comments: words("#"), loads: []string{""}, extensions: []string{"", ".ps1", ".psm1"}}
	case "cmd":
		return &notation{comments: []string{"::", "rem ", "echo off"}, loads: []string{""}, extensions: []string{"", ".cmd", ".bat", ".ps1"}}
	case "other":
		return &notation{comments: words("# //"), loads: []string{""}, extensions: []string{""}, inline: "-e --eval"}
	}
	return nil
}

const loadsInOtherLanguage = "what is loaded in a language that is not followed"

func (n *notation) mayLoad(line string) bool {
	line = strings.ToLower(strings.ReplaceAll(strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")), "\t", " "))
	has := func(word string) bool { return strings.Contains(line, word) }
	starts := func(start string) bool { return strings.HasPrefix(strings.TrimPrefix(line, "@"), start) }
	if starts("#!") {
		return has(" -m") || has(" -r")
	}
	// A comment may end within its line, and some that look like one are code.
	isComment := slices.ContainsFunc(n.comments, starts) && !slices.ContainsFunc([]string{"?>", "#>", "]]", "#[", "#{", "#requires"}, has)
	return line != "" && !isComment && slices.ContainsFunc(n.loads, has)
}

// otherLanguage lists a script at its first line that may lead to more code.
func (f *follower) otherLanguage(lang language, dir, file tree.Place) {
	type read struct{ dir, file, mode string }
	if !f.first(read{dir.Path, file.Path, f.mode()}) {
		return
	}
	if line := f.loadedBy(lang, dir, f.Parent(file), string(f.readScript(file))); line > 0 {
		f.cannotFollowAt(loadsInOtherLanguage, file, line)
	}
}

// loadedBy gives the first line of a text that may lead to more code, or 0. It locks the scripts that such lines plainly name.
func (f *follower) loadedBy(lang language, dir, own tree.Place, text string) (first int) {
	n, number := notationOf(lang), 0
	for line := range strings.SplitSeq(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"), "\n") {
		if number++; !n.mayLoad(line) {
			continue
		} else if first == 0 {
			first = number
		}
		for _, name := range n.scriptsIn(line) {
			for _, folder := range []tree.Place{own, dir, dir.Child("lib")} {
				if !f.spend(commandCost/8 + len(name)) {
					return first
				}
				if file := f.Join(folder, name); f.inRepository(file) && f.Is(file, tree.File) && f.Tracked(file) {
					f.runs(languageOr(name, lang), dir, file, nil)
				}
			}
		}
	}
	return first
}

// languageOr is the language of a file by its name, or else a given one.
func languageOr(name string, fallback language) language {
	if IsScript(name) {
		return byName
	}
	return fallback
}

// scriptsIn gives the words of a line that may be the path of a file in the language, or of a shell script.
func (n *notation) scriptsIn(line string) (names []string) {
	isImport := strings.Contains(line, "require") || slices.Contains(strings.Fields(line), "use")
	line = strings.ReplaceAll(strings.ReplaceAll(line, "%~dp0", " "), `\`, "/")
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return r < 0x80 && strings.ContainsRune(" \t'\"`(){}[],;=&|", r) }) {
		if word[0] == '$' { // it most often holds the script's own folder
			_, word, _ = strings.Cut(word, "/")
		}
		if extension := strings.ToLower(path.Ext(word)); extension == ".sh" || extension != "" && slices.Contains(n.extensions, extension) {
			names = append(names, word)
		} else if isImport && n.extensions[0] != "" {
			names = append(names, strings.ReplaceAll(word, "::", "/")+n.extensions[0])
		}
	}
	return names
}

// interpreter locks the script of a language that is not followed, and lists the other ways in which it is given code.
func (f *follower) interpreter(c invocation) {
	lang := language(strings.Replace(c.name, "powershell", "pwsh", 1))
	if notationOf(lang) == nil {
		lang = "other"
	}
	f.interpreterOptions(lang, c)
	switch inline := notationOf(lang).inline; {
	case c.name == "dotnet" && path.Ext(c.target()) != ".dll":
		f.builder(c)
	case c.has(inline) && c.name != "java":
		for i, word := range c.words[1:] {
			if before := c.words[i].Text; isShortOption(word.Text) || inline.Has(before) ||
				isShortOption(before) && inline.Has("-"+before[len(before)-1:]) {
				f.inline(lang, c.dir, word.Text)
			}
		}
	case len(c.Operands) == 0 || c.target() == "-":
		f.standardInput(lang, c.dir)
	case f.quotedCommand(c.dir, c.target()):
	case lang == "pwsh" && !c.has("--file --f") && (!IsScript(c.target()) || c.has("--command --c") && strings.Contains(c.target(), " ")):
		if f.loadedBy(lang, c.dir, c.dir, shell.Join(c.Operands)); !f.handsOver(c) {
			f.unknownTool("a command in a language that is not followed")
		}
	case IsScript(c.target()) || path.Ext(c.target()) == ".dll":
		f.script(c.dir, c.target())
	default:
		f.scriptIn(lang, c.dir, c.target())
	}
}

// interpreterOptions follows the options and the variables that have an interpreter load more than its script.
func (f *follower) interpreterOptions(lang language, c invocation) {
	for _, list := range values(c.Arguments, "--cp --classpath") {
		for _, name := range strings.FieldsFunc(list, func(r rune) bool { return r == ':' || r == ';' }) {
			if IsScript(name) {
				f.script(c.dir, name)
			} else {
				f.unknownTool("the classes that java looks for")
			}
		}
	}
	n := notationOf(lang)
	loaded := values(c.Arguments, n.imports)
	for _, name := range n.variables {
		loaded = append(loaded, f.at.variables(name)...)
	}
	for _, name := range loaded {
		setting, _, isSetting := strings.Cut(name, "=")
		namesCode := func(word string) bool { return strings.Contains(setting, word) }
		if name == "" || lang == "php" && isSetting && !slices.ContainsFunc([]string{"file", "load", "extension"}, namesCode) {
			continue // a limit, or a matter of output
		}
		for _, folder := range append(values(c.Arguments, "-I"), ".") {
			f.loadedBy(lang, c.dir, f.place(c.dir, folder), "require "+strings.TrimPrefix(name, "-r"))
		}
		f.cannotFollow(loadsInOtherLanguage)
	}
}

// filter locks the program that awk, sed or jq takes from a file. Only awk's can start another.
func (f *follower) filter(c invocation) {
	const options = "-f --file --from-file"
	args, lang := shell.Split(c.words[1:], options+" -F -v -e"), byName
	if strings.HasSuffix(c.name, "awk") {
		lang = "awk"
	}
	for _, name := range values(args, options) {
		f.scriptIn(lang, c.dir, name)
	}
	if lang != byName && len(values(args, options)) == 0 && len(args.Operands) > 0 {
		f.inline(lang, c.dir, args.Operands[0].Text)
	}
}
