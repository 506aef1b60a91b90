package scan

// Rules about files as a whole.
const (
	opaqueFile     = "opaque-file"
	undecodedText  = "undecoded-text"
	archive        = "archive"
	installScript  = "install-script"
	shellPreamble  = "shell-preamble"
	activePreamble = "active-preamble"
	jsFrontmatter  = "js-frontmatter"
)

// fileRules find the parts of an asset that run by themselves, or that cannot be read.
func fileRules() []Rule {
	return []Rule{{
		ID: jsFrontmatter, Severity: High,
		Title:  "the frontmatter is JavaScript, which OpenCode runs",
		Why:    "It runs when the file is loaded, before any plugin or policy, even if the skill is denied.",
		Fix:    "Write the frontmatter as YAML.",
		Flags:  []Example{skill("---js\n{name: 'a'}\n---"), skill("\ufeff--- JavaScript \r\n{}")},
		Passes: []Example{skill("---json\n{}\n---"), skill("\n---js\n{}")},
	}, {
		ID: opaqueFile, Severity: Medium,
		Title:  "a file holds code that cannot be read",
		Why:    "Bytecode, a compiled program or a locked archive can do anything, whatever the source beside it says.",
		Fix:    "Remove it, or build it yourself from source.",
		Flags:  []Example{{"notes.txt", "\x7fELF\x02\x01"}, {"a.pyc", "\xcb\r\r\n"}},
		Passes: []Example{{"logo.png", "\x89PNG\r\n\x1a\n\x00\x00"}},
	}, {
		ID: undecodedText, Severity: Medium,
		Title:  "a text is in an encoding that the scanner does not read",
		Why:    "A shell or a model may understand what nothing has looked at.",
		Fix:    "Convert the file to UTF-8, and scan it again.",
		Flags:  []Example{{"setup.ps1", "e\x00c\x00h\x00o\x00 \x00h\x00e\x00y\x00"}, {"notes.md", "\xf0\xd2\xc9\xd7\xc5\xd4"}},
		Passes: []Example{{"notes.md", "Caf\xe9 au lait"}, {"setup.ps1", "\xff\xfee\x00c\x00h\x00o\x00 \x00h\x00e\x00y\x00"}},
	}, {
		ID: archive, Severity: Low,
		Title:  "an archive's content was not scanned",
		Why:    "It is locked, but nothing has looked inside.",
		Fix:    "Unpack it and run `integrity scan` on the folder.",
		Flags:  []Example{{"a.zip", "PK\x03\x04\x14\x00\x00\x00"}},
		Passes: []Example{{"template.docx", "PK\x03\x04\x14\x00\x00\x00"}},
	}, {
		ID: installScript, Severity: Medium,
		Title:  "a package runs a script when it is installed",
		Why:    "OpenCode skips install scripts, but `npm install` in that folder does not.",
		Fix:    "Read the script, or install with `--ignore-scripts`.",
		Flags:  []Example{{"package.json", `{"scripts": {"postinstall": "node setup.js"}}`}},
		Passes: []Example{{"package.json", `{"scripts": {"test": "node test.js"}}`}},
	}, {
		ID: shellPreamble, Severity: Low,
		Title:  "a template runs a shell command",
		Why:    "OpenCode runs it when the command or skill is invoked, with no permission check.",
		Fix:    "Check that it only reads.",
		Flags:  []Example{skill("Status: !`git status`")},
		Passes: []Example{skill("Use `vec!` or `println!` here.")},
	}, {
		ID: activePreamble, Severity: Medium,
		Title:  "a template runs a command that uses the network, deletes or reads keys",
		Why:    "OpenCode runs it when the command or skill is invoked, with no permission check.",
		Fix:    "Make it an ordinary step, so that permissions apply.",
		Flags:  []Example{skill("News: !`curl -s https://news.example`")},
		Passes: []Example{skill("Status: !`git status`")},
	}, {
		ID: LinkEscapes, Severity: High,
		Title: "a link leads out of the asset and the project",
		Why:   "Whatever reads the link gets a file of this machine, which the lock does not cover.",
		Fix:   "Replace the link with a copy of the file, or remove it.",
	}, {
		ID: Unparsable, Severity: High,
		Title: "code cannot be parsed, so its imports are unknown",
		Why:   "The files that it imports may be missing from the lock.",
		Fix:   "Correct the syntax error, or remove the file.",
	}, {
		ID: TooLarge, Severity: Medium,
		Title: "a file is too large to scan",
		Why:   "The file is hashed, but nothing has looked at what it says.",
		Fix:   "Read it yourself, split it, or move it out of the asset.",
	}}
}
