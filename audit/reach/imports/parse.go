package imports

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"

	"integrity/audit/asset"
	"integrity/audit/tree"
	"integrity/scan/capability"
)

// MaxSize is the largest file whose imports are read.
const MaxSize = 32 << 20

var loaders = map[string]api.Loader{
	".js": api.LoaderJSX, ".jsx": api.LoaderJSX, ".mjs": api.LoaderJSX, ".cjs": api.LoaderJSX, "": api.LoaderJSX,
	".ts": api.LoaderTS, ".mts": api.LoaderTS, ".cts": api.LoaderTS, ".tsx": api.LoaderTSX,
}

// IsCode reports whether a file's extension is one of JavaScript's or TypeScript's.
func IsCode(name string) bool {
	_, ok := loaders[strings.ToLower(path.Ext(name))]
	return ok && path.Ext(name) != ""
}

// request is one specifier that a file asks for.
type request struct {
	specifier string
	// static is set for an import statement, without which the file cannot load.
	static bool
	// line is known only for a URL and a template.
	line int
}

// module is what parsing one file found.
type module struct {
	requests []request
	// templates are imports such as `./locale/${name}.js`, with a glob for a specifier.
	templates []request
	// computed is the first line with an import whose name only running would tell, or 0.
	computed int
	// broken is the line of a syntax error, or 0.
	broken int
	// steering is what in a tsconfig that git does not track gave it more requests.
	steering []asset.Steer
}

// dialect is the part of a tsconfig that decides which imports a file has.
type dialect struct {
	keepUnused bool
	jsxSource  string
}

var errSkipLinking = errors.New("only the imports are wanted")

func parse(name string, source []byte, d dialect) (m module) {
	loader := cmp.Or(loaders[strings.ToLower(path.Ext(name))], api.LoaderJSX)
	if nestsTooDeep(source, loader != api.LoaderTS) {
		return module{broken: 1}
	}
	const mostLocated = 256 // each is another pass over the file
	var mu sync.Mutex
	record := api.Plugin{Name: "record", Setup: func(build api.PluginBuild) {
		build.OnResolve(api.OnResolveOptions{Filter: ".*"}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
			mu.Lock()
			defer mu.Unlock()
			req := request{specifier: args.Path, static: args.Kind == api.ResolveJSImportStatement}
			if strings.Contains(args.Path, ":") && !isBuiltin(args.Path) && len(m.requests) < mostLocated {
				before, _, _ := bytes.Cut(source, []byte(args.Path))
				req.line = bytes.Count(before, []byte("\n")) + 1
			}
			m.requests = append(m.requests, req)
			if len(m.requests) == 1 {
				return api.OnResolveResult{}, errSkipLinking
			}
			return api.OnResolveResult{External: true}, nil
		})
		build.OnLoad(api.OnLoadOptions{Filter: ".*"}, func(api.OnLoadArgs) (api.OnLoadResult, error) {
			mu.Lock()
			defer mu.Unlock()
			m.computed = 1 // a template has climbed out of nowhere
			return api.OnLoadResult{}, errSkipLinking
		})
	}}
	// esbuild looks for the matches of a template import on the disk, and tells its pattern only if the folder is not there.
	nowhere := "/integrity-no-such-folder" + strings.Repeat("/x", tree.MaxDepth)
	result := api.Build(api.BuildOptions{
		Stdin:  &api.StdinOptions{Contents: string(distill(source, loader != api.LoaderTS)), Loader: loader, ResolveDir: nowhere},
		Bundle: true, Format: api.FormatESModule, Platform: api.PlatformNode, Plugins: []api.Plugin{record},
		JSX: api.JSXAutomatic, JSXImportSource: d.jsxSource, LogLevel: api.LogLevelSilent,
		TsconfigRaw: fmt.Sprintf(`{"compilerOptions":{"verbatimModuleSyntax":%t,"experimentalDecorators":true}}`, d.keepUnused),
		LogOverride: map[string]api.LogLevel{
			"unsupported-dynamic-import": api.LogLevelWarning, "unsupported-require-call": api.LogLevelWarning,
		},
	})
	for i, message := range slices.Concat(result.Errors, result.Warnings) {
		m.note(message, i < len(result.Errors))
	}
	unseen, computed := unseenRequests(source)
	m.requests, m.computed = append(m.requests, unseen...), cmp.Or(m.computed, computed)
	return m
}

func (m *module) note(message api.Message, isError bool) {
	line := 1
	if message.Location != nil {
		line = message.Location.Line
	}
	_, call, unresolved := strings.Cut(message.Text, "Could not resolve ")
	switch {
	case message.PluginName != "":
	case unresolved:
		_, quoted, _ := strings.Cut(strings.TrimSuffix(call, ")"), "(")
		if pattern, err := strconv.Unquote(quoted); err == nil {
			m.templates = append(m.templates, request{specifier: pattern, line: line})
		}
	case (strings.HasPrefix(message.ID, "unsupported-") || message.ID == "empty-glob") && m.computed == 0:
		m.computed = line
	case isError && m.broken == 0:
		m.broken = line
	}
}

// nestsTooDeep keeps a file of brackets, or of operators such as `!`, from overflowing the parser's stack.
func nestsTooDeep(source []byte, hasJSX bool) bool {
	const limit, mostPending = 20_000, 100_000
	if len(source) > mostPending && capability.Nesting(string(source), hasJSX) > mostPending {
		return true
	}
	count := func(chars string) (n int) {
		for i := range len(chars) {
			n += bytes.Count(source, []byte(chars[i:i+1]))
		}
		return n
	}
	if count("([{") < limit {
		return false
	}
	depth := 0
	for _, c := range source {
		switch c {
		case '(', '[', '{':
			if depth++; depth > limit {
				return true
			}
		case ')', ']', '}':
			depth = max(0, depth-1)
		}
	}
	return false
}

// Specifiers gives what a text of JavaScript imports, and whether that is all.
func Specifiers(text string) (specifiers []string, whole bool) {
	m := parse("inline.ts", []byte(text), dialect{keepUnused: true})
	for _, req := range m.requests {
		specifiers = append(specifiers, req.specifier)
	}
	return specifiers, m.broken+m.computed+len(m.templates) == 0
}
