package imports

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"integrity/audit/reach/literal"
	"integrity/audit/tree"
	"integrity/scan/capability"
)

// StaysInFolder reports, without parsing, that a file can import, evaluate or start nothing but what a digest of its folder holds.
func (r *Resolver) StaysInFolder(file tree.Place) (read tree.ContentFile, stays bool) {
	var specifiers []string
	read, whole := r.tree.ViewHashed(file, MaxSize, func(source []byte) { specifiers, stays = importsBelow(source) })
	// A folder's manifest may lead anywhere, and no digest has an editor's backup.
	return read, whole && stays && !slices.ContainsFunc(specifiers, func(specifier string) bool {
		target := r.tree.Join(r.tree.Parent(file), specifier)
		return r.tree.Is(target.Child("package.json"), tree.File) || r.tree.IsJunk(target)
	})
}

// leadingWords has each token that matters to importsBelow. A backslash may spell any of them.
var leadingWords = sync.OnceValue(func() *literal.Words {
	return literal.NewWords("import", "require", "from", "Bun", "Deno", "createRequire", "dirname", "Worker", "getBuiltinModule",
		"eval", "_compile", "dlopen", "Function", "AsyncFunction", "$", "..", `\`)
})

// importsBelow gives the paths below its own folder that a file imports, and reports whether it leads to nothing else.
func importsBelow(source []byte) (specifiers []string, isAll bool) {
	if line, _, _ := bytes.Cut(source, []byte("\n")); bytes.HasPrefix(line, []byte("#!")) && !isPlainInterpreter(string(line)) {
		return nil, false
	}
	if !leadingWords().In(source) {
		return nil, true
	}
	tokens := capability.JavaScriptTokens(source, true)
	for i := range tokens.Len() {
		switch text := tokens.Text(i); text {
		case "Bun", "Deno", "$", "createRequire", "dirname", "Worker", "getBuiltinModule", "eval", "_compile", "dlopen":
			return nil, false
		case "Function", "AsyncFunction":
			if tokens.Text(i+1) == "(" || tokens.Text(i-1) == "=" {
				return nil, false
			}
		case "...":
		default:
			if strings.Contains(text, "..") && (text[1] == '.' || strings.Contains(text, "../")) {
				return nil, false
			}
		}
		if statement := importAt(tokens, i); statement != "" {
			specifier := strings.Trim(statement[strings.IndexAny(statement, " (")+1:], "\"'`)")
			if strings.HasPrefix(specifier, "./") && !strings.ContainsAny(specifier, `\?`) {
				specifiers = append(specifiers, specifier)
			} else if !isBuiltin(specifier) ||
				slices.Contains([]string{"bun", "vm", "module", "child_process"}, strings.TrimPrefix(specifier, "node:")) {
				return nil, false
			}
		}
	}
	return specifiers, true
}

// isPlainInterpreter holds for a first line that starts a JavaScript runner and has it load nothing.
func isPlainInterpreter(line string) bool {
	line = strings.TrimSpace(line)
	return slices.Contains([]string{"node", "bun", "tsx", "ts-node"}, line[strings.LastIndexAny(line, "/ ")+1:]) &&
		strings.HasPrefix(line, "#!/") && !strings.Contains(line, " -")
}
