package tree

import (
	"bytes"
	"io"
	"sync"

	"integrity/audit/git"
	"integrity/hash"
)

// Open opens a regular file by its real path.
func (t *Tree) Open(real string) (io.ReadCloser, error) { return t.source.Open(real) }

// LargeFile is the size past which a file waits for its turn to be parsed. Parsing can take 200 times a file's size in memory.
const LargeFile = 256 << 10

// turns keeps that memory from growing with the number of cores.
var turns = make(chan struct{}, 2)

// oneLongTurn leaves the other turn to View, which whoever has a long one may go on to call.
var oneLongTurn sync.Mutex

// LongTurn is for work on large files that outlasts a View.
func LongTurn() (end func()) {
	oneLongTurn.Lock()
	turns <- struct{}{}
	return func() {
		<-turns
		oneLongTurn.Unlock()
	}
}

// Read returns the start of the regular file at a place, up to limit bytes, and whether that is all of it.
// It returns nil if there is no such file.
func (t *Tree) Read(place Place, limit int64) (data []byte, whole bool) {
	whole = t.view(place, limit, false, func(text []byte) { data = bytes.Clone(text) })
	return data, whole
}

// View is Read that lends the bytes to look, and so allocates nothing. It does not call look if there is no such file.
// A large file waits for its turn, so look must not call View.
func (t *Tree) View(place Place, limit int64, look func([]byte)) (whole bool) {
	return t.view(place, limit, true, look)
}

func (t *Tree) view(place Place, limit int64, takesTurn bool, look func([]byte)) (whole bool) {
	route := t.Resolve(place)
	if route.Kind != File {
		return true
	}
	buffer := readBuffers.Get().(*bytes.Buffer)
	defer readBuffers.Put(buffer)
	first := limit
	if takesTurn {
		first = min(limit, LargeFile)
	}
	// It is not kept open while it waits: a file of git's index may hold up the others.
	if t.readInto(buffer, Place{place.Name, route.Real}, first+1); first < limit && buffer.Len() > LargeFile {
		turns <- struct{}{}
		defer func() { <-turns }()
		t.readInto(buffer, Place{place.Name, route.Real}, limit+1)
	}
	look(buffer.Bytes()[:min(int64(buffer.Len()), limit)])
	return int64(buffer.Len()) <= limit
}

func (t *Tree) readInto(buffer *bytes.Buffer, real Place, most int64) {
	buffer.Reset()
	file, err := t.source.Open(real.Path)
	if err == nil {
		_, err = buffer.ReadFrom(io.LimitReader(file, most))
		_ = file.Close() // nothing was written
	}
	if err != nil {
		t.Unreadable(real.Name, err)
	}
}

// readBuffers are large enough to take most files in one read.
var readBuffers = sync.Pool{New: func() any { return bytes.NewBuffer(make([]byte, 0, 64<<10)) }}

// ViewHashed is View that also hashes the bytes, which spares reading them again. The digest holds only if they are the whole file.
func (t *Tree) ViewHashed(place Place, limit int64, look func([]byte)) (file ContentFile, whole bool) {
	file.Place = Place{place.Name, t.Resolve(place).Real}
	whole = t.View(place, limit, func(text []byte) {
		file.Digest, file.Pointer = hash.Content(file.Path, text), git.IsPointer(text)
		look(text)
	})
	return file, whole
}
