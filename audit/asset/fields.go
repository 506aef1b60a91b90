package asset

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"integrity/audit/jsonc"
	"integrity/hash"
	"integrity/scan/secret"
)

// maxFieldDepth is how many keys deep a value is split into fields.
const maxFieldDepth = 8

// Schema is what must be known of an agent's config keys to split a value into fields and leave its secrets out.
type Schema struct {
	// ValueHolders are the keys below which a name says whether its value is a secret.
	ValueHolders []string
	// Addresses are the keys whose strings may be a URL or a command line with a secret inside.
	Addresses []string
	// Showable are the keys whose text a reviewer needs to read and that are no place for a secret.
	Showable []string
	// Policies are showable with all that is below them, but only at the top of a declaration or below PolicyParents:
	// elsewhere, "tools" is someone's name.
	Policies, PolicyParents []string
	// RuleTables are the Policies that map actions to rules, of which the last that applies wins.
	RuleTables []string
	// Action gives the keys of a rule table that mean one action the same name. Only RuleTables need it.
	Action func(key string) string
}

// position is what the keys above a value say about it.
type position struct {
	*Schema
	name, key string
	depth     int
	// inHolder, inAddress and inPolicy are set below one of ValueHolders, Addresses and Policies; inRules, inside permission rules.
	inHolder, inAddress, inPolicy, inRules, showable bool
	// takesPolicy is set where one of Policies may come next.
	takesPolicy bool
}

func (p position) named(key string) position {
	if p.name != "" {
		p.name += "."
	}
	p.name, p.key, p.depth = p.name+segment(key), key, p.depth+1
	return p
}

func (p position) below(key string) position {
	next := p.named(key)
	if !p.inPolicy && !p.inHolder {
		next.inHolder = slices.Contains(p.ValueHolders, key)
		next.inAddress = p.inAddress || slices.Contains(p.Addresses, key)
		next.inPolicy = p.takesPolicy && slices.Contains(p.Policies, key)
		next.showable = next.inPolicy || !next.inAddress && slices.Contains(p.Showable, key)
	}
	next.takesPolicy = p.takesPolicy && slices.Contains(p.PolicyParents, key)
	next.inRules = p.inRules || p.isRuleTable()
	return next
}

// holdsPassword needs no holder above the key. But below an address or a policy, a key is a package's or a tool's name.
func (p position) holdsPassword() bool {
	return (p.inHolder || !p.inAddress && !p.inPolicy) && secret.PasswordName(p.key)
}

func (p position) isRuleTable() bool { return p.inPolicy && slices.Contains(p.RuleTables, p.key) }

// segment writes a key so that a dotted path stays unambiguous, short, and free of secrets.
func segment(key string) string {
	const longest = 80
	shown := secret.Mask(key)
	if strings.Contains(key, "://") {
		shown = secret.Origin(key)
	}
	if shown != key || len(key) > longest {
		digest := hash.Bytes([]byte(secret.StripPattern(key)))
		return strconv.Quote(strings.ToValidUTF8(shown[:min(len(shown), longest)], "") + "…" + digest.Short())
	}
	if key == "" || strings.ContainsAny(key, `." `) {
		return strconv.Quote(key)
	}
	return key
}

// Fields splits a declaration into fields.
func (s *Schema) Fields(decl Declaration) []Field {
	// An item's own name says nothing about its values: a server may be named "env".
	at, last := position{Schema: s, takesPolicy: true}, len(decl.Path)-1
	for i, key := range decl.Path {
		if i == last && (i == 0 || decl.Path[i-1] == "__proto__") {
			at = at.below(key)
		} else {
			at = at.named(key)
		}
	}
	return split(nil, decl.Config, at, decl.Line, decl.Value)
}

// FieldsBelow splits the value that lies under a key of the field with that name.
func (s *Schema) FieldsBelow(config *Config, name, key string, value *jsonc.Value) []Field {
	return split(nil, config, position{Schema: s, name: name}.below(key), config.Doc.Line(value.Start), value)
}

// AddressField makes one field of a value, taking it as if it lay below one of Addresses. Its own key may be "".
func (s *Schema) AddressField(config *Config, name, key string, line int, value *jsonc.Value) Field {
	return newField(config, position{Schema: s, name: name, key: key, inAddress: true}, line, value)
}

// ValueField is AddressField for a value below one of ValueHolders.
func (s *Schema) ValueField(config *Config, name, key string, line int, value *jsonc.Value) Field {
	return newField(config, position{Schema: s, name: name, key: key, inHolder: true}, line, value)
}

func split(fields []Field, config *Config, at position, line int, value *jsonc.Value) []Field {
	if len(value.Members) == 0 || at.depth >= maxFieldDepth || at.inRules {
		return append(fields, newField(config, at, line, value))
	}
	for _, member := range value.Members {
		fields = split(fields, config, at.below(member.Key), config.Doc.Line(member.Start), member.Value)
		noteFiles(&fields[len(fields)-1], "", member.Key)
	}
	if order := at.decidingOrder(value); order != nil {
		fields = append(fields, Field{Source: config.Name, Name: at.name + " (order)", Digest: jsonc.Digest(order), Line: line})
	}
	return fields
}

// decidingOrder returns the keys of a rule table in order, if two of them can apply to one action. The last then wins.
func (p position) decidingOrder(table *jsonc.Value) []string {
	if !p.isRuleTable() {
		return nil
	}
	var keys []string
	seen, overlap := map[string]bool{}, false
	for _, member := range table.Members {
		action := p.Action(member.Key)
		overlap = overlap || seen[action] || strings.ContainsAny(member.Key, "*?{")
		seen[action], keys = true, append(keys, member.Key)
	}
	if !overlap || len(keys) < 2 {
		return nil
	}
	return keys
}

func newField(config *Config, at position, line int, value *jsonc.Value) Field {
	field := Field{Source: config.Name, Name: at.name, Line: line}
	plain := withoutSecrets(&field, at, value)
	field.Digest = jsonc.Digest(plain)
	switch {
	case at.showable && value.Is(jsonc.String):
		field.Shown = value.Text
	case at.inPolicy || at.showable && len(value.Members) == 0 && len(value.Strings()) == len(value.Items),
		!at.inHolder && !secret.Name(at.key) && (value.Is(jsonc.Bool) || value.Is(jsonc.Number)):
		text, _ := json.Marshal(plain) // plain values always marshal
		field.Shown = string(text)
	}
	return field
}

// withoutSecrets is Value.Plain with literal secrets taken out and ordered rules as lists of pairs.
func withoutSecrets(f *Field, at position, value *jsonc.Value) any {
	switch value.Kind {
	case jsonc.String:
		return stripText(f, at, at.key, value.Text)
	case jsonc.Bare:
		stripText(f, at, at.key, value.Text)
	case jsonc.Number:
		if at.holdsPassword() {
			if stripped := stripText(f, at, at.key, value.Text); stripped != value.Text {
				return stripped
			}
		}
	case jsonc.Array:
		items, words := make([]any, len(value.Items)), make([]string, len(value.Items))
		for i, item := range value.Items {
			words[i] = item.Str()
			// In a command line, a flag names the value after it.
			if !item.Is(jsonc.String) || !at.inAddress && !at.inHolder {
				items[i] = withoutSecrets(f, at, item)
			} else if start := secret.PasswordInArgument(words, i); start >= 0 {
				items[i] = item.Text[:start] + stripArgument(f, "--password", item.Text[start:])
			} else if i > 0 && strings.HasPrefix(words[i-1], "-") {
				items[i] = stripArgument(f, words[i-1], item.Text)
			} else {
				items[i] = withoutSecrets(f, at, item)
			}
		}
		return items
	case jsonc.Object:
		members, pairs := map[string]any{}, []any{}
		for _, member := range value.Members {
			inner := at
			inner.name = "" // no field is named this deep
			members[member.Key] = withoutSecrets(f, inner.below(member.Key), member.Value)
			noteFiles(f, "", member.Key)
			pairs = append(pairs, []any{secret.StripPattern(member.Key), members[member.Key]})
		}
		if at.inRules {
			return pairs
		}
		return members
	default:
	}
	return value.Plain()
}

func stripText(f *Field, at position, name, text string) string {
	named := at.inHolder || at.holdsPassword()
	if !named {
		name = ""
	}
	noteFiles(f, name, text)
	if at.inPolicy {
		return secret.StripPattern(text)
	} else if !named && !at.inAddress {
		return text
	}
	stripped, literal := secret.Strip(name, text)
	f.LiteralSecret = f.LiteralSecret || literal
	return stripped
}

func stripArgument(f *Field, flag, text string) string {
	noteFiles(f, flag, text)
	stripped, literal := secret.StripArgs([]string{flag, text})
	f.LiteralSecret = f.LiteralSecret || literal
	return stripped[1]
}

// noteFiles keeps the {file:} references of a text, but for those that stand where a secret would.
func noteFiles(f *Field, name, text string) {
	const (
		standIn   = "x9Qz4Lw7Rt2Vb8Nm"
		mostTried = 64 // each try reads the text again
	)
	for i, path := range jsonc.FileReferences(text) {
		if i < mostTried {
			if stripped, _ := secret.Strip(name, strings.ReplaceAll(text, "{file:"+path+"}", standIn)); !strings.Contains(stripped, standIn) {
				continue
			}
		}
		f.Files = append(f.Files, path)
	}
}

// FieldName is the name of the field at the end of some keys.
func FieldName(keys []string) string {
	var at position
	for _, key := range keys {
		at = at.named(key)
	}
	return at.name
}
