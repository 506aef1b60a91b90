package other

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"go.yaml.in/yaml/v3"

	"integrity/audit/jsonc"
	"integrity/audit/reach/imports"
	"integrity/audit/reach/ini"
)

const bom = "\ufeff"

// parse reads a config of any format as JSON's values. Any error is a *jsonc.SyntaxError, and so quotes none of the text.
func parse(f format, text []byte) (*jsonc.Document, error) {
	switch f {
	case inTOML:
		return parseTOML(bytes.TrimPrefix(text, []byte(bom)))
	case inDotenv:
		if bytes.Count(text, []byte("\n"))+bytes.Count(text, []byte("\r")) > jsonc.MaxValues {
			return nil, &jsonc.SyntaxError{Reason: "it has more lines than the limit of 250,000", Limit: true}
		}
		return parseDotenv(text), nil
	default:
		return jsonc.ParseWithoutReferences(text)
	}
}

func parseTOML(text []byte) (*jsonc.Document, error) {
	table, err := imports.DecodeTOML(text)
	if err != nil {
		return nil, err
	}
	c := converter{offsets: tomlOffsets(text)}
	root := c.convert(table, "", 0, 0)
	if c.tooDeep {
		return nil, &jsonc.SyntaxError{Reason: fmt.Sprintf("the TOML nests deeper than the limit of %d", jsonc.MaxNesting), Limit: true}
	}
	return jsonc.NewDocument(text, root), nil
}

// tomlOffsets says where each path of keys is first written, down to the depth at which lines are of use.
func tomlOffsets(text []byte) map[string]int {
	const longestPath = 512
	offsets, table := map[string]int{}, ""
	var parser unstable.Parser
	for parser.Reset(text); parser.NextExpression(); {
		expression, path := parser.Expression(), table
		if expression.Kind != unstable.KeyValue {
			path = ""
		}
		for keys := expression.Key(); keys.Next() && len(path) < longestPath; {
			path += "\x00" + string(keys.Node().Data)
			if _, known := offsets[path]; !known {
				offsets[path] = int(keys.Node().Raw.Offset)
			}
		}
		if expression.Kind != unstable.KeyValue {
			table = path
		}
	}
	return offsets
}

// parseDotenv keeps the names of the variables, and none of their values.
func parseDotenv(text []byte) *jsonc.Document {
	root, seen, starts := &jsonc.Value{Kind: jsonc.Object}, map[string]bool{}, []int{0}
	for line := range bytes.Lines(text) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	closing := "" // the quote that ends a value of several lines, which could pass for names
	for _, setting := range ini.Settings(text) {
		if closing != "" {
			if strings.Contains(setting.Key+setting.Value, closing) {
				closing = ""
			}
			continue
		}
		start, quote := starts[min(setting.Line, len(starts))-1], setting.Value[:min(1, len(setting.Value))]
		if strings.ContainsAny(quote, "\"'`") && strings.Count(setting.Value, quote) == 1 {
			if _, rest, _ := bytes.Cut(text[start:], []byte(quote)); bytes.Contains(rest, []byte(quote)) {
				closing = quote
			}
		}
		name, _, labelled := strings.Cut(setting.Key, ": ")
		isName := name != "" && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_") == ""
		if isName && (labelled || strings.Trim(setting.Value, "=") != "") && !seen[name] {
			seen[name] = true
			root.Members = append(root.Members, jsonc.Member{Key: name, Start: start, Value: &jsonc.Value{}})
		}
	}
	return jsonc.NewDocument(text, root)
}

// parseFrontmatter returns the keys of a document's header that may hold a command, or nil. It reports false if one cannot be read.
// The other keys are cut out first, since agents forgive mistakes in them that a YAML parser does not.
func parseFrontmatter(text []byte) (*jsonc.Document, bool) {
	rest, fenced := bytes.CutPrefix(bytes.TrimLeft(text, bom+" \t\r\n"), []byte("---"))
	header, _, _ := bytes.Cut(rest, []byte("\n---"))
	declares := func(line []byte) bool {
		return bytes.Contains(line, []byte("hooks")) || bytes.Contains(line, []byte("mcp"))
	}
	if !fenced || !declares(header) {
		return nil, true
	} else if imports.TooManyValues(header, "\n\r,[{-?") {
		return nil, false
	}
	var kept []byte
	offsets, offset, inside := map[string]int{}, len(text)-len(rest), false
	for line := range bytes.Lines(header) {
		if key, _, _ := bytes.Cut(line, []byte(":")); !bytes.ContainsAny(line[:1], " \t\r\n-#") {
			inside, offsets["\x00"+string(key)] = declares(key), offset
		}
		if offset += len(line); inside {
			kept = append(kept, line...)
		}
	}
	var values map[string]any
	if yaml.Unmarshal(header, &values) != nil && yaml.Unmarshal(kept, &values) != nil {
		return nil, false
	}
	c := converter{offsets: offsets}
	root := c.convert(values, "", 0, 0)
	return jsonc.NewDocument(text, root), !c.tooDeep
}

// converter turns what a TOML or YAML library decoded into JSON's values.
type converter struct {
	// offsets has the place of some paths of keys, each key after a NUL. Any other stands where its parent does.
	offsets map[string]int
	tooDeep bool
}

func (c *converter) convert(decoded any, path string, start, depth int) *jsonc.Value {
	value := &jsonc.Value{Kind: jsonc.String, Start: start}
	if depth > jsonc.MaxNesting {
		c.tooDeep = true
		return value
	}
	switch decoded := decoded.(type) {
	case map[any]any:
		named := map[string]any{}
		for key, inner := range decoded {
			named[fmt.Sprint(key)] = inner
		}
		return c.convert(named, path, start, depth)
	case map[string]any:
		value.Kind = jsonc.Object
		for _, key := range slices.Sorted(maps.Keys(decoded)) {
			below := path + "\x00" + key
			at, known := c.offsets[below]
			if !known {
				below = "?"
			}
			at = cmp.Or(at, start)
			value.Members = append(value.Members, jsonc.Member{Key: key, Start: at, Value: c.convert(decoded[key], below, at, depth+1)})
		}
	case []any:
		value.Kind = jsonc.Array
		for _, item := range decoded {
			value.Items = append(value.Items, c.convert(item, path, start, depth+1))
		}
	case bool:
		value.Kind, value.Text = jsonc.Bool, fmt.Sprint(decoded)
	case int64:
		value.Kind, value.Text = jsonc.Number, fmt.Sprint(decoded)
	default: // a checkout's line ends reach into a string of several lines
		value.Text = strings.ReplaceAll(fmt.Sprint(decoded), "\r\n", "\n")
	}
	return value
}
