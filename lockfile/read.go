package lockfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"integrity/hash"
)

// The reasons why a lock cannot be read. Parse wraps one of them.
var (
	ErrCorrupt    = errors.New("the lock is corrupt")
	ErrConflicted = errors.New("the lock has merge-conflict markers")
	ErrNewer      = errors.New("the lock was written by a newer integrity")
	ErrOlder      = errors.New("the lock was written by opencode-integrity")
)

// LineError is one of those reasons, at the line where it shows.
type LineError struct {
	Err    error
	Line   int
	Detail string
}

func (e *LineError) Unwrap() error { return e.Err }

func (e *LineError) Error() string {
	if e.Detail == "" {
		return fmt.Sprintf("%v from line %d", e.Err, e.Line)
	}
	return fmt.Sprintf("%v: line %d: %s", e.Err, e.Line, e.Detail)
}

// maxNesting leaves room for a tool schema at the JSON nesting limit inside the lock's own levels.
const maxNesting = 256 + 16

// Parse reads a lock strictly: an unknown or repeated key is corruption, since a reviewer and
// this program must not read one file differently. The result shares memory with text.
func Parse(text string) (*Lock, error) {
	text = strings.TrimPrefix(text, "\ufeff")
	if tooDeep(text) {
		return nil, fmt.Errorf("%w: it nests deeper than the limit of %d", ErrCorrupt, maxNesting)
	}
	// gjson reads invalid text without complaint, so the two can go side by side.
	valid := make(chan bool, 1)
	go func() { valid <- gjson.Valid(text) }()
	lock, err := read(text)
	if !<-valid {
		return nil, syntaxError(text)
	}
	return lock, err
}

func read(text string) (*Lock, error) {
	r, lock := &reader{text: text}, &Lock{}
	var assets, version, unknown gjson.Result
	r.object(gjson.Parse(text), func(key string, value gjson.Result) {
		switch {
		case key == "assets":
			assets = value
		case key == "schemaVersion":
			version = value
		case key == "includeGlobal" && value.IsBool():
			lock.IncludeGlobal = value.Bool()
		default:
			unknown = value
		}
	})
	switch {
	case r.err != nil:
		return nil, r.err
	case version.Num > SchemaVersion:
		return nil, fmt.Errorf("%w (schemaVersion %v)", ErrNewer, version.Num)
	case version.Num == 1:
		return nil, ErrOlder
	case version.Num != SchemaVersion && version.Num != oldestVersion:
		return nil, fmt.Errorf("%w: it has no schemaVersion", ErrCorrupt)
	case unknown.Exists():
		r.fail(unknown, "unknown key")
	}
	var values []gjson.Result
	r.object(assets, func(class string, members gjson.Result) {
		kind, ok := KindOf(class)
		if !ok {
			r.fail(members, "unknown class")
		}
		r.object(members, func(id string, value gjson.Result) {
			lock.Assets, values = append(lock.Assets, &Asset{Key: Key{kind, id}}), append(values, value)
		})
	})
	if err := cmp.Or(readAssets(text, lock.Assets, values), r.err); err != nil {
		return nil, err
	}
	lock.Assets, lock.Outdated = New(lock.Assets).Assets, version.Num < SchemaVersion
	return lock, nil
}

// readAssets fills in the assets from their values, on every core if the lock is large. It returns the first error in the text.
func readAssets(text string, assets []*Asset, values []gjson.Result) error {
	const bytesForACore = 256 << 10
	errs, parts := make([]error, len(assets)), min(1+len(text)/bytesForACore, runtime.GOMAXPROCS(0))
	readPart := func(part int) {
		for i, r := part, (reader{text: text}); i < len(assets) && r.err == nil; i += parts {
			r.asset(assets[i], values[i])
			errs[i] = r.err
		}
	}
	var others sync.WaitGroup
	for part := 1; part < parts; part++ {
		others.Go(func() { readPart(part) })
	}
	readPart(0)
	others.Wait()
	return cmp.Or(errs...)
}

// reader keeps the first error, so that the walk reads straight through.
type reader struct {
	text string
	err  error
}

func (r *reader) fail(at gjson.Result, why string) {
	if r.err == nil {
		r.err = &LineError{ErrCorrupt, lineAt(r.text, at.Index), why}
	}
}

func (r *reader) object(object gjson.Result, visit func(key string, value gjson.Result)) {
	if !object.IsObject() {
		r.fail(object, "an object is expected")
		return
	}
	last, ascending := "", true
	object.ForEach(func(key, value gjson.Result) bool {
		last, ascending = key.Str, ascending && key.Str > last
		visit(key.Str, value)
		return r.err == nil
	})
	if !ascending && len(object.Map()) != len(object.Get("@keys").Array()) {
		r.fail(object, "a key is repeated")
	}
}

func (r *reader) asset(a *Asset, value gjson.Result) {
	var rest []string
	r.object(value, func(name string, member gjson.Result) {
		// What many assets have is read by hand, for speed.
		switch name {
		case "capabilities":
			a.Capabilities = r.list(member)
		case "files":
			a.Files = r.files(member)
		case "installed":
			a.Installed = r.list(member)
		case "names":
			a.Names = r.list(member)
		case "pins":
			a.Pins = r.pins(member)
		case "sources":
			a.Sources = r.list(member)
		default:
			if name != strings.ToLower(name) {
				r.fail(member, "unknown key") // encoding/json would take it for the lower-case one
			}
			r.distinctKeys(member, 0)
			rest = append(rest, fmt.Sprintf("%q:%s", name, member.Raw))
		}
	})
	if len(rest) > 0 {
		decoder := json.NewDecoder(strings.NewReader("{" + strings.Join(rest, ",") + "}"))
		decoder.DisallowUnknownFields()
		if decoder.Decode(a) != nil {
			r.fail(value, "the asset has an unknown key or a value of the wrong form")
		}
	}
	slices.Sort(a.Installed)
	if a.Captured != nil {
		if err := a.Captured.Validate(); err != nil {
			r.fail(value, err.Error())
		}
	}
}

// distinctKeys holds a whole value to the rule that no key is repeated.
func (r *reader) distinctKeys(value gjson.Result, depth int) {
	switch {
	case depth > maxNesting:
		r.fail(value, "it nests too deeply")
	case value.IsObject():
		r.object(value, func(_ string, member gjson.Result) { r.distinctKeys(member, depth+1) })
	case value.IsArray():
		value.ForEach(func(_, item gjson.Result) bool { r.distinctKeys(item, depth+1); return r.err == nil })
	}
}

func (r *reader) list(array gjson.Result) (list []string) {
	valid := array.IsArray()
	array.ForEach(func(_, item gjson.Result) bool {
		list, valid = append(list, item.Str), valid && item.Type == gjson.String
		return valid
	})
	if !valid {
		r.fail(array, "a list of strings is expected")
	}
	return list
}

func (r *reader) files(object gjson.Result) Files {
	files, ok := filesAsWritten(object.Raw)
	if ok {
		return files
	}
	r.object(object, func(path string, value gjson.Result) {
		files = append(files, FileDigest{path, r.digest(value)})
	})
	files.sort()
	return files
}

// filesAsWritten reads the bulk of a lock several times faster than gjson does, if it is as Marshal writes it:
// in order, and with nothing escaped. It leaves every other text, and every error, to the caller.
func filesAsWritten(object string) (Files, bool) {
	if !strings.HasPrefix(object, "{") || strings.Contains(object, `\`) {
		return nil, false
	}
	const quotesPerFile = 4
	files, last := make(Files, 0, strings.Count(object, `"`)/quotesPerFile), ""
	for _, rest, more := strings.Cut(object, `"`); more; _, rest, more = strings.Cut(rest, `"`) {
		var path, text string
		var isString bool
		path, rest, _ = strings.Cut(rest, `"`)
		rest, isString = strings.CutPrefix(rest, `: "`)
		text, rest, _ = strings.Cut(rest, `"`)
		digest, err := hash.Parse(text)
		if !isString || err != nil || path <= last {
			return nil, false
		}
		files, last = append(files, FileDigest{path, digest}), path
	}
	return files, true
}

// tooDeep protects gjson's recursive validator. Only a text with very many brackets can hurt it.
func tooDeep(text string) bool {
	const harmless = 100_000
	return strings.Count(text, "[")+strings.Count(text, "{") >= harmless && NestsDeeper(text, maxNesting)
}

// NestsDeeper reports whether the arrays and objects of a JSON text nest deeper than a limit. It does not recurse.
func NestsDeeper(text string, limit int) bool {
	depth := 0
	for i, inString := 0, false; i < len(text) && depth <= limit; i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString && (c == '{' || c == '['):
			depth++
		case !inString && (c == '}' || c == ']'):
			depth--
		}
	}
	return depth > limit
}

// syntaxError gives the place and none of the text.
func syntaxError(text string) error {
	if i := strings.Index("\n"+text, "\n<<<<<<<"); i >= 0 {
		return &LineError{Err: ErrConflicted, Line: lineAt(text, i)}
	}
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		return fmt.Errorf("%w: it was saved as UTF-16, not UTF-8", ErrCorrupt)
	}
	offset := len(text)
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal([]byte(text), new(json.RawMessage)), &syntax) && syntax.Offset > 0 {
		offset = int(syntax.Offset) - 1
	}
	return &LineError{ErrCorrupt, lineAt(text, offset), "not valid JSON"}
}

func lineAt(text string, offset int) int {
	return 1 + strings.Count(text[:min(offset, len(text))], "\n")
}
