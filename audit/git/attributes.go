package git

import (
	"bufio"
	"bytes"
	"strings"
)

// Attributes are those of a path that make git store other bytes than the work tree has. One that nothing sets is "".
type Attributes struct {
	// Text is "set", "unset" or "auto", with `eol` and the older `crlf` taken into account.
	Text     string
	Ident    bool
	Encoding string
	Filter   string
}

// InLFS reports whether a commit holds a pointer in the file's place.
func (a Attributes) InLFS() bool { return a.Filter == "lfs" }

var attributeNames = [...]string{"text", "crlf", "eol", "ident", "working-tree-encoding", "filter"}

// Attributes looks up paths that are relative to the root.
func (r *Repo) Attributes(paths []string) ([]Attributes, error) {
	list := make([]Attributes, len(paths))
	if len(paths) == 0 {
		return list, nil
	}
	return list, r.attributes.ask(strings.Join(paths, "\x00")+"\x00", func(out *bufio.Reader) (err error) {
		for i := range paths {
			var values [len(attributeNames)]string
			for v := range values {
				var field []byte
				for range 3 { // path, name, value
					if field, err = out.ReadSlice(0); err != nil {
						return err
					}
				}
				if value := field[:len(field)-1]; string(value) != "unspecified" {
					values[v] = string(value)
				}
			}
			list[i] = newAttributes(values)
		}
		return nil
	})
}

func newAttributes(values [len(attributeNames)]string) Attributes {
	text, crlf, eol, ident, encoding, filter := values[0], values[1], values[2], values[3], values[4], values[5]
	named := func(value string) string {
		if value == "set" || value == "unset" {
			return ""
		}
		return value
	}
	a := Attributes{Ident: ident == "set", Encoding: named(encoding), Filter: named(filter)}
	for _, value := range []string{text, crlf} {
		switch value {
		case "set", "input":
			a.Text = "set"
		case "unset", "auto":
			a.Text = value
		default:
			continue
		}
		return a
	}
	if eol == "lf" || eol == "crlf" {
		a.Text = "set"
	}
	return a
}

// MayConvert reports whether git's own conversions can change a file with these attributes.
func (r *Repo) MayConvert(a Attributes) bool {
	return a.Ident || a.Encoding != "" || a.Text == "set" || a.Text == "auto" || a.Text == "" && r.config().autoCRLF
}

// StoresAsLF reports whether `git add` turns the CRLFs of a file's text into LF.
func (r *Repo) StoresAsLF(path string, a Attributes, text []byte) (bool, error) {
	if a.Text == "set" || a.Text == "unset" {
		return a.Text == "set", nil
	}
	if looksBinary(text) || a.Text == "" && !r.config().autoCRLF {
		return false, nil
	}
	// Where git guesses, it leaves alone a file that was committed with a CRLF.
	entry, staged := r.Index.Find(path)
	if !staged {
		return true, nil
	}
	const largest = 64 << 20
	blob, found, err := r.Blob(entry.Object(), largest)
	return found && !bytes.Contains(blob, []byte("\r\n")), err
}

// looksBinary is git's guess: a NUL, a lone CR, or more than one control character in 128.
func looksBinary(data []byte) bool {
	if bytes.IndexByte(data, 0) >= 0 || bytes.Count(data, []byte("\r")) != bytes.Count(data, []byte("\r\n")) {
		return true
	}
	printable, control := 0, 0
	for _, b := range bytes.TrimSuffix(data, []byte("\x1a")) {
		switch {
		case b == '\r' || b == '\n':
		case b == 0x7f || b < ' ' && !strings.ContainsRune("\b\t\x1b\f", rune(b)):
			control++
		default:
			printable++
		}
	}
	return printable>>7 < control
}

// CheckedOut returns an entry's content as git's own conversions write it to the work tree. The path must have no filter.
func (r *Repo) CheckedOut(entry Entry) (string, error) {
	// check-attr reports a filter with one of these names as it does no filter at all.
	var args []string
	for _, name := range []string{"set", "unset", "unspecified"} {
		args = append(args, "-c", "filter."+name+".smudge=", "-c", "filter."+name+".process=")
	}
	return r.Output(append(args, "cat-file", "--filters", "--path="+entry.Path, entry.Object())...)
}
