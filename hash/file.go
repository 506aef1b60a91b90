package hash

import (
	"bytes"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/zeebo/blake3"
)

// bufferSize holds nearly every source file whole and still fits a core's cache.
const bufferSize = 128 << 10

var (
	bom  = []byte("\xef\xbb\xbf")
	crlf = []byte("\r\n")
)

// Hasher digests files one after another through one buffer. It is not safe for concurrent use.
type Hasher struct {
	buf []byte
	raw *blake3.Hasher
	// small is the last file, if the buffer held all of it.
	small []byte
}

// NewHasher returns a Hasher that is ready to use.
func NewHasher() *Hasher { return &Hasher{buf: make([]byte, bufferSize), raw: blake3.New()} }

// Content digests a file that is already in memory, as File would.
func Content(name string, data []byte) Digest {
	if bytes.IndexByte(data, '\r') < 0 && !bytes.HasPrefix(data, bom) {
		return Bytes(data)
	}
	h := &Hasher{buf: make([]byte, min(len(data)+len(bom)+1, bufferSize)), raw: blake3.New()}
	d, _ := h.File(name, bytes.NewReader(data)) // reading memory cannot fail
	return d
}

// File digests the content of the named file, less two things that a checkout or an editor
// changes unasked: the BOM that opens a Markdown file, and the CRs of a text whose line
// ends are all CRLF. A NUL, a lone CR or a lone LF anywhere keeps every CR.
func (h *Hasher) File(name string, r io.Reader) (Digest, error) {
	h.raw.Reset()
	var asLF *blake3.Hasher // hashes the other reading from the first CRLF on
	maybeCRLF, held := true, 0
	for first, last := true, false; !last; first = false {
		n, err := fill(r, h.buf[held:])
		if err != nil {
			return Digest{}, err
		}
		chunk := h.buf[:held+n]
		last = len(chunk) < len(h.buf)
		if h.small = nil; first && last {
			h.small = chunk
		}
		if first && bytes.HasPrefix(chunk, bom) && isMarkdown(name) {
			chunk = chunk[len(bom):]
		}
		// A CR at the buffer's edge waits for the next round, so that no CRLF is split.
		held = 0
		if !last && chunk[len(chunk)-1] == '\r' {
			chunk, held = chunk[:len(chunk)-1], 1
		}
		if maybeCRLF = maybeCRLF && endsOnlyInCRLF(chunk); maybeCRLF {
			if asLF == nil && bytes.Contains(chunk, crlf) {
				asLF = h.raw.Clone()
			}
			if asLF != nil {
				_, _ = asLF.Write(bytes.ReplaceAll(chunk, crlf, crlf[1:]))
			}
		}
		_, _ = h.raw.Write(chunk)
		if !last {
			h.buf[0] = '\r'
		}
	}
	result := h.raw
	if maybeCRLF && asLF != nil {
		result = asLF
	}
	var d Digest
	result.Sum(d[:0])
	return d, nil
}

// Small returns the bytes of the last file, until the next is read, or nil if it was too long for the buffer.
func (h *Hasher) Small() []byte { return h.small }

// fill reads until buf is full or r ends. Unlike io.ReadFull it does not
// confuse a reader's own io.ErrUnexpectedEOF with the end of the file.
func fill(r io.Reader, buf []byte) (int, error) {
	total := 0
	for total < len(buf) {
		n, err := r.Read(buf[total:])
		total += n
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return 0, err
		}
	}
	return total, nil
}

func endsOnlyInCRLF(chunk []byte) bool {
	// Nearly every file is settled by its first line.
	if i := bytes.IndexByte(chunk, '\n'); i == 0 || i > 0 && chunk[i-1] != '\r' {
		return false
	}
	if bytes.IndexByte(chunk, 0) >= 0 {
		return false
	}
	pairs := bytes.Count(chunk, crlf)
	return bytes.Count(chunk, crlf[:1]) == pairs && bytes.Count(chunk, crlf[1:]) == pairs
}

func isMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }
