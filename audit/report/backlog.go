package report

import (
	"bytes"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// backlog is a writer that has the costly pieces of a report rendered on the other cores, and keeps all pieces in order.
type backlog struct {
	pieces []*bytes.Buffer
	// waiting are the pieces that no worker has yet, and size is the text that they hold on to.
	waiting []func()
	size    int
	workers errgroup.Group
}

func newBacklog() *backlog {
	b := &backlog{pieces: []*bytes.Buffer{{}}}
	b.workers.SetLimit(runtime.GOMAXPROCS(0))
	return b
}

func (b *backlog) Write(text []byte) (int, error) { return b.pieces[len(b.pieces)-1].Write(text) }

// later keeps a place for what render writes from a text of some size.
func (b *backlog) later(size int, render func(io.Writer)) {
	const worthAWorker = 256 << 10
	piece := &bytes.Buffer{}
	b.pieces, b.waiting = append(b.pieces, piece, &bytes.Buffer{}), append(b.waiting, func() { render(piece) })
	if b.size += size; b.size >= worthAWorker {
		batch := b.waiting
		b.waiting, b.size = nil, 0
		b.workers.Go(func() error { renderAll(batch); return nil })
	}
}

func renderAll(batch []func()) {
	for _, render := range batch {
		render()
	}
}

func (b *backlog) writeTo(w io.Writer) {
	renderAll(b.waiting)
	_ = b.workers.Wait() // none fails
	for _, piece := range b.pieces {
		_, _ = piece.WriteTo(w)
	}
}
