package jsonc

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "integrity/e2e/seeded"
)

func TestParseReadsWhatOpenCodeReads(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeff{/* c */\"a\":[1,],} // end":    `{"a":[1]}`,
		"{// c\r\"hidden\":1\n}":               `{"hidden":1}`,
		"// only a comment":                    `{}`,
		`{"a":{"x":1},"a":{"y":2}}`:            `{"a":{"y":2}}`,
		`{"a":"// no /* comment"}`:             `{"a":"// no /* comment"}`,
		`{"a":{env:X},"b":"\t{file:C:\x\"y}"}`: `{"a":{"$bare":"{env:X}"},"b":"\t{file:C:\\x\\\"y}"}`,
		`{"a":"{file:{env:D}/k}"}`:             `{"a":"{file:{env:D}/k}"}`,
		"{\"a\":\"\xff\",\"b\":1e999}":         `{"a":"` + "\ufffd" + `","b":{"$bare":"1e999"}}`,
	} {
		doc, err := Parse([]byte(text))
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got, _ := json.Marshal(doc.Root.Plain()); string(got) != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestErrorsGiveThePlaceAndNoText(t *testing.T) {
	for text, want := range map[string]string{
		"{\n  \"é\": hunter2\n}":     "2:8: not valid JSON",
		"/* a\nb */{\r'hunter2':1}":  "3:1: not valid JSON: strings take straight double quotes",
		"{\u00a0}":                   "1:2: not valid JSON: this is a no-break space",
		"{\"a\":\"hunter2\t\"}":      "1:6: not valid JSON",
		"{} hunter2":                 "1:4: not valid JSON",
		"{\"a\":1":                   "1:7: the file ends before its JSON does",
		"{} /* hunter2":              "1:4: this comment is never closed",
		"{\n<<<<<<< HEAD\n}":         "2:1: a merge conflict is not resolved",
		"\xff\xfe{\x00}\x00":         "1:1: the file is UTF-16; save it as UTF-8",
		`{"a":1 {env:X}}`:            "1:8: a reference outside quotes must be a whole value, or it could add keys",
		" [1]":                       "1:2: the file must hold one JSON object",
		strings.Repeat("[", 100_000): "1:257: the JSON nests deeper than the limit of 256",
	} {
		if _, err := ParseObject([]byte(text)); err == nil || err.Error() != want {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestExpand(t *testing.T) {
	s := Substitution{
		Env:  func(name string) string { return map[string]string{"D": "dir", "T": "{file:t}", "E": `a\nb`}[name] },
		File: func(path string) string { return " <" + path + " {env:D}>\n" },
	}
	for text, want := range map[string]string{
		"{env:D}/{env:UNSET}${D}": "dir/${D}",
		"{file:{env:D}/k}":        "<dir/k {env:D}>",
		"{env:T}":                 "<t {env:D}>",
		"{env:E}":                 "a\nb",
		"{env:} {env:D":           "{env:} {env:D",
	} {
		if got := s.Expand(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestCommentsAndCommasNeverChangeTheValue(t *testing.T) {
	filler := rapid.SampledFrom([]string{"", " ", "\r\n", "/* \" */", "// }\n", "// \"\r", "/**/"})
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(rapid.String(), rapid.String()).Draw(t, "members")
		text := filler.Draw(t, "") + "{"
		for key, value := range want {
			pair, _ := json.Marshal([]string{key})
			quoted, _ := json.Marshal(value)
			text += filler.Draw(t, "") + string(pair[1:len(pair)-1]) + filler.Draw(t, "") + ":" + string(quoted) + filler.Draw(t, "") + ","
		}
		doc, err := Parse([]byte(text + "}" + filler.Draw(t, "")))
		if err != nil || len(doc.Root.Members) != len(want) {
			t.Fatalf("%q: %v", text, err)
		}
		for key, value := range want {
			if got := doc.Root.Get(key).Str(); got != value {
				t.Fatalf("%q: %q is %q", text, key, got)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(`{"a":[1,"{env:X}",{file:p}],/*c*/"b":{"{env:X}":null},}//`, `","c":"`)
	f.Add(`{"a":"\u0041\ud800","a":true}`, "")
	f.Fuzz(func(t *testing.T, text, value string) {
		doc, err := Parse([]byte(text))
		var syntax *SyntaxError
		var want any
		isPlain := !HasReference(text) && json.Unmarshal([]byte(text), &want) == nil
		if err != nil {
			if !errors.As(err, &syntax) || syntax.Line < 1 || syntax.Column < 1 || isPlain && !syntax.Limit {
				t.Fatalf("bad error: %v", err)
			}
			return
		}
		if isPlain && !reflect.DeepEqual(doc.Root.Plain(), want) {
			t.Fatalf("got %v, encoding/json has %v", doc.Root.Plain(), want)
		}
		always := func(string) string { return value }
		if _, injected := doc.Injected(Substitution{Env: always, File: always}); injected && isPlain {
			t.Fatal("an injection with no reference")
		}
	})
}

func TestTooManyValuesAreRefused(t *testing.T) {
	list := func(n int) []byte { return []byte("[" + strings.Repeat("0,", n-1) + "0]") }
	if _, err := Parse(list(MaxValues)); err != nil {
		t.Error(err)
	}
	if _, err := Parse(list(MaxValues + 1)); err == nil || !strings.Contains(err.Error(), "limit of 250,000") {
		t.Errorf("got %v", err)
	}
}
