package hash

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/zeebo/blake3"
	"pgregory.net/rapid"

	_ "integrity/e2e/seeded"
)

// byDefinition follows docs/lock-format.md and shares no code with Hasher.
func byDefinition(name, text string) Digest {
	if strings.HasSuffix(name, ".md") {
		text = strings.TrimPrefix(text, "\ufeff")
	}
	if !strings.ContainsAny(strings.ReplaceAll(text, "\r\n", ""), "\r\n\x00") {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	return blake3.Sum256([]byte(text))
}

func TestFileFollowsTheDefinitionAtEveryBufferEdge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := []string{"a", "bc", "\r\n", "\r\n", "\r\n", "\ufeff", "\n", "\r", "\x00"}
		usable := rapid.IntRange(3, len(pieces)).Draw(t, "usable")
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces[:usable])).Draw(t, "text"), "")
		name := rapid.SampledFrom([]string{"a.md", "a.js"}).Draw(t, "name")
		h := &Hasher{buf: make([]byte, rapid.IntRange(4, 12).Draw(t, "buffer")), raw: blake3.New()}
		got, err := h.File(name, iotest.OneByteReader(strings.NewReader(text)))
		if want := byDefinition(name, text); err != nil || got != want || Content(name, []byte(text)) != want {
			t.Fatalf("%q: got %v, %v; want %v", text, got, err, want)
		}
	})
}

func TestFileReportsAReadThatBreaksOff(t *testing.T) {
	r := io.MultiReader(bytes.NewReader([]byte("start")), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := NewHasher().File("a", r); err == nil {
		t.Fatal("half a file was given a digest")
	}
}

func TestEmptyInputHasThePublishedDigest(t *testing.T) {
	const want = "blake3:af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262"
	if parsed, err := Parse(want); err != nil || parsed != Bytes(nil) || parsed.String() != want {
		t.Fatalf("got %v, %v", parsed, err)
	}
}

func TestTreeFollowsTheDefinition(t *testing.T) {
	tree, d := NewTree(), Bytes([]byte("x"))
	tree.File("a\nb", d)
	tree.Link("c", "../d")
	if want := Bytes([]byte("a\nb\x00" + d.String() + "\x00c\x00link:../d\x00")); tree.Sum() != want {
		t.Fatalf("got %v, want %v", tree.Sum(), want)
	}
}

func TestJSONIgnoresSpelling(t *testing.T) {
	got, err := JSON([]byte(`{ "b": 1.0, "a": "\u0041" }`))
	if want := Bytes([]byte(`{"a":"A","b":1}`)); err != nil || got != want {
		t.Fatalf("got %v, %v; want %v", got, err, want)
	}
}

func TestName(t *testing.T) {
	for name, want := range map[string]string{"cafe\u0301": "caf\u00e9", "a\xffb": "a\ufffdffb", "plain": "plain"} {
		if got := Name(name); got != want {
			t.Errorf("Name(%q) = %q, want %q", name, got, want)
		}
	}
}
