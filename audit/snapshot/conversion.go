package snapshot

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"integrity/audit/git"
	"integrity/audit/tree"
	"integrity/hash"
)

func toLF(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }

// onlyCRLF reports whether the digest of a text disregards its CRs anyway.
func onlyCRLF(text []byte) bool { return hash.Content("", text) == hash.Bytes(toLF(text)) }

// asCommitted undoes git's conversions of a tracked file. It reports false if git would change more than that.
func (r *reader) asCommitted(file tree.ContentFile, attributes git.Attributes, data []byte) (_ []byte, complete bool) {
	path, inside := tree.Relative(file.Path, r.Repo.Root)
	if !inside {
		return data, true
	}
	complete = true
	return inUTF8(attributes.Encoding, data, func(text []byte) []byte {
		if attributes.Ident {
			var foreign bool
			text, _, foreign = git.CollapseIdent(text)
			complete = !foreign
		}
		if !bytes.Contains(text, []byte("\r\n")) {
			return text
		} else if onlyCRLF(text) {
			return toLF(text)
		}
		normalised, err := r.Repo.StoresAsLF(path, attributes, text)
		if r.Fail(err); !normalised {
			return text
		}
		// Mixed line ends that were committed reach every clone.
		if entry, staged := r.Repo.Index.Find(path); staged && entry.Holds(data) || crChangesSyntax(path, text) {
			complete = false
			return text
		}
		return toLF(text)
	}), complete
}

// crChangesSyntax reports whether a CR on some lines can turn data into code: after a backslash it ends the line that was continued,
// and in a shell script it moves the end of a here-document.
func crChangesSyntax(path string, text []byte) bool {
	extension := strings.ToLower(filepath.Ext(path))
	first, _, _ := bytes.Cut(text, []byte("\n"))
	isShell := slices.Contains([]string{".sh", ".bash", ".zsh", ".ksh"}, extension) ||
		bytes.HasPrefix(first, []byte("#!")) && bytes.Contains(first, []byte("sh"))
	return extension != ".md" && bytes.Contains(text, []byte("\\\r\n")) || isShell && bytes.Contains(text, []byte("<<"))
}

// isArchived reports whether a file outside a repository is what `git archive` makes of the locked one.
// No attributes can be asked for, so only conversions that leave no choice of content count.
func (r *reader) isArchived(file tree.ContentFile, locked hash.Digest) bool {
	undo := func(text []byte) []byte {
		if onlyCRLF(text) {
			text = toLF(text)
		}
		collapsed, ids, _ := git.CollapseIdent(text)
		if ids = slices.Compact(ids); len(ids) == 1 && git.IsBlobID(ids[0], collapsed) {
			return collapsed
		}
		return text
	}
	return slices.ContainsFunc([]string{"", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"}, func(name string) bool {
		return r.converted(file, func(data []byte) []byte { return inUTF8(name, data, undo) }) == locked
	})
}

// inUTF8 applies convert to the text of a file in UTF-16 or UTF-32, and returns the result in the same encoding. A file with a BOM
// comes back little-endian, since each system checks it out in its own byte order. In other encodings, ASCII is itself.
func inUTF8(name string, data []byte, convert func([]byte) []byte) []byte {
	name = strings.ReplaceAll(strings.ToUpper(name), "-", "")
	var little, big encoding.Encoding
	switch {
	case strings.HasPrefix(name, "UTF16"):
		little, big = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case strings.HasPrefix(name, "UTF32"):
		little, big = utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	default:
		return convert(data)
	}
	from, to := little, little
	if bom, _ := big.NewEncoder().Bytes([]byte("\ufeff")); bytes.HasPrefix(data, bom) {
		from = big
	} else if strings.HasSuffix(name, "BE") {
		from, to = big, big
	}
	// Decoding replaces what is not valid, which the way back shows.
	text, _ := from.NewDecoder().Bytes(data)
	if again, _ := from.NewEncoder().Bytes(text); !bytes.Equal(again, data) {
		return data
	}
	result, _ := to.NewEncoder().Bytes(convert(text))
	return result
}
