package review

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"integrity/audit/reach/imports"
	"integrity/audit/tree"
	"integrity/scan"
	"integrity/scan/capability"
	"integrity/scan/secret"
)

// A package may hold programs of hundreds of megabytes, so a file is held whole only to be shown, or to be read as code.

// chunkSize is how much of a file is looked at in one step.
const chunkSize = 32 << 10

// openRegular opens a file by its real path, which is empty for a side that has none. For a link it gives the target, and follows none.
func openRegular(real string) (io.ReadCloser, error) {
	if real == "" {
		return io.NopCloser(strings.NewReader("")), nil
	}
	info, err := os.Lstat(real)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		target, _ := os.Readlink(real)
		return io.NopCloser(strings.NewReader(linkText(cmp.Or(target, tree.SpecialTarget)))), nil
	}
	return os.Open(real)
}

// readRegular reads a file, and reports false if it cannot, or if the file is larger than limit.
func readRegular(real string, limit int) (data []byte, whole bool) {
	file, err := openRegular(real)
	if err != nil {
		return nil, false
	}
	defer file.Close() //nolint:errcheck // nothing was written
	var buffer bytes.Buffer
	if info, err := os.Lstat(real); err == nil {
		buffer.Grow(int(min(info.Size(), int64(limit))) + bytes.MinRead)
	}
	if _, err = buffer.ReadFrom(io.LimitReader(file, int64(limit)+1)); err != nil || buffer.Len() > limit {
		return nil, false
	}
	return buffer.Bytes(), true
}

// sameFile takes a file that it cannot read for a changed one.
func sameFile(a, b string) bool {
	x, errX := os.Lstat(a)
	y, errY := os.Lstat(b)
	if errX != nil || errY != nil || x.Size() != y.Size() {
		return false
	}
	was, errX := openRegular(a)
	if errX != nil {
		return false
	}
	defer was.Close() //nolint:errcheck // nothing was written
	is, errY := openRegular(b)
	if errY != nil {
		return false
	}
	defer is.Close() //nolint:errcheck // nothing was written
	size := min(x.Size()+1, chunkSize)
	for wasChunk, isChunk := make([]byte, size), make([]byte, size); ; {
		n, errX := io.ReadFull(was, wasChunk)
		m, errY := io.ReadFull(is, isChunk)
		if same := bytes.Equal(wasChunk[:n], isChunk[:m]); !same || errX != nil || errY != nil {
			return same && isEnd(errX) && isEnd(errY)
		}
	}
}

func isEnd(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// outline is what can be said of a file without holding it.
type outline struct {
	size, lineEnds int
	isBinary       bool
	hosts          map[string]bool
}

func outlineOf(real string) (o outline, err error) {
	file, err := openRegular(real)
	if err != nil {
		return o, err
	}
	defer file.Close() //nolint:errcheck // nothing was written
	o.hosts = map[string]bool{}
	for in := bufio.NewReaderSize(file, chunkSize); err == nil; {
		var ahead []byte
		ahead, err = in.Peek(chunkSize)
		chunk := ahead
		if err == nil { // an address that starts near the end waits for the next chunk
			chunk = ahead[:len(ahead)-len(schemeEnd)-longestHost]
		}
		o.size, o.lineEnds = o.size+len(chunk), o.lineEnds+bytes.Count(chunk, []byte("\n"))
		o.isBinary = o.isBinary || bytes.IndexByte(chunk, 0) >= 0
		o.addHosts(ahead, len(chunk))
		_, _ = in.Discard(len(chunk)) // it is in the buffer
	}
	if isEnd(err) {
		err = nil
	}
	return o, err
}

const schemeEnd, longestHost = "://", 253

// addHosts takes those of the URLs whose scheme ends before an offset.
func (o outline) addHosts(text []byte, before int) {
	for done := 0; ; {
		i := bytes.Index(text[done:], []byte(schemeEnd))
		if i < 0 || done+i >= before {
			return
		}
		done += i + len(schemeEnd)
		head := text[done:min(len(text), done+longestHost)]
		after := bytes.TrimLeft(head, "abcdefghijklmnopqrstuvwxyz0123456789.-")
		// What stands before an @ is a user and a password.
		if host := head[:len(head)-len(after)]; bytes.IndexByte(host, '.') >= 0 && !bytes.HasPrefix(after, []byte("@")) {
			o.hosts[secret.Mask(string(host))] = true
		}
	}
}

func (o outline) isMinified() bool {
	const longestAverageLine = 500
	return o.size > 2*longestAverageLine && o.size/(1+o.lineEnds) > longestAverageLine
}

// Texts returns both sides of the file. Where lines would say nothing to a person, Withheld says what the file gained instead.
// picked says that the user asked for this very file, and so wants its lines even if they are many.
func (f PackageFile) Texts(picked bool) Texts {
	if secret.File(f.Path) {
		return Texts{Withheld: "not shown, as it may hold secrets"}
	}
	unreadable := Texts{Withheld: "cannot be read"}
	old, oldErr := outlineOf(f.old)
	now, nowErr := outlineOf(f.now)
	var kind string
	switch size := max(old.size, now.size); {
	case oldErr != nil || nowErr != nil:
		return unreadable
	case old.isBinary || now.isBinary:
		kind = "binary"
	case !f.forModel() && (old.isMinified() || now.isMinified()):
		kind = "minified"
	case size > scan.MaxSize || size > maxShownSize && !picked:
		kind = "large"
	default:
		oldText, oldWhole := readRegular(f.old, size)
		newText, newWhole := readRegular(f.now, size)
		if !oldWhole || !newWhole {
			return unreadable
		}
		return textsOf(oldText, newText)
	}
	kind += fmt.Sprintf(", %d → %d bytes", old.size, now.size)
	if gained := f.gains(old, now); len(gained) > 0 {
		kind += "; gained " + strings.Join(gained, ", ")
	}
	return Texts{Withheld: kind}
}

// gains names the capabilities and then the hosts that the new side has and the old one lacks.
func (f PackageFile) gains(old, now outline) []string {
	const mostNamed = 12
	beyond := func(has, had map[string]bool) []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(has)), func(name string) bool { return had[name] })
	}
	gained := append(beyond(f.capabilities(f.now), f.capabilities(f.old)), beyond(now.hosts, old.hosts)...)
	if more := len(gained) - mostNamed; more > 0 {
		return append(gained[:mostNamed], fmt.Sprintf("and %d more hosts", more))
	}
	return gained
}

func (f PackageFile) capabilities(side string) map[string]bool {
	found := map[string]bool{}
	if imports.IsCode(f.Path) {
		code, _ := readRegular(side, scan.MaxSize) // a larger file is a finding
		for _, use := range capability.Of(f.Path, code).Uses {
			found[use.Capability] = true
		}
	}
	return found
}
