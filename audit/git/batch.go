package git

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"
)

// batch is a git process that answers questions on its standard input. It starts with the first one.
type batch struct {
	repo *Repo
	args []string

	mu     sync.Mutex
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr *bytes.Buffer
	err    error
}

// pipeSize is what a pipe holds on Linux, so that one read empties it.
const pipeSize = 64 << 10

// errUnfetched is git dying over an object that a partial clone lacks, and that we do not let it fetch.
var errUnfetched = errors.New("git: this partial clone has not fetched an object that is needed; clone it without --filter")

func (b *batch) ask(question string, read func(*bufio.Reader) error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.cmd == nil && b.err == nil {
		b.err = b.start()
	}
	if b.err != nil {
		return b.err
	}
	// Written beside the reading, since git stops reading when its answers fill the pipe.
	// If the write fails, so does the read.
	go func(in io.Writer) { _, _ = io.WriteString(in, question) }(b.in)
	if err := read(b.out); err != nil {
		b.stop()
		if strings.Contains(b.stderr.String(), "promisor remote") || strings.Contains(b.stderr.String(), "' not allowed") {
			return errUnfetched // the next question starts it again
		}
		b.err = failure(b.args[0], err, b.stderr)
	}
	return b.err
}

func (b *batch) start() error {
	cmd, stderr := b.repo.command(b.args)
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
		return failure(b.args[0], err, stderr)
	}
	widen(out)
	b.cmd, b.in, b.out, b.stderr = cmd, in, bufio.NewReaderSize(out, pipeSize), stderr
	return nil
}

func (b *batch) stop() {
	if b.cmd != nil {
		_ = b.cmd.Process.Kill()
		_ = b.cmd.Wait()
		b.cmd = nil
	}
}

func (b *batch) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stop()
}

// Ignored says of each path, relative to the root, whether an ignore rule covers it.
func (r *Repo) Ignored(paths []string) ([]bool, error) {
	ignored := make([]bool, len(paths))
	if len(paths) == 0 {
		return ignored, nil
	}
	// "./" keeps a name that starts with a colon from being read as pathspec magic.
	return ignored, r.ignores.ask("./"+strings.Join(paths, "\x00./")+"\x00", func(out *bufio.Reader) error {
		for i := range paths {
			var fields [4]string // source, line, pattern, path
			for f := range fields {
				var err error
				if fields[f], err = out.ReadString(0); err != nil {
					return err
				}
			}
			ignored[i] = fields[2] != "\x00" && fields[2][0] != '!'
		}
		return nil
	})
}

// Blob returns the content that an object name such as "HEAD:path" or an id stands for.
// It reports false if there is no such file, or if the file is larger than limit.
func (r *Repo) Blob(name string, limit int64) (data []byte, found bool, err error) {
	found, err = r.readBlob(name, readUpTo(limit, &data))
	return data, found && data != nil, err
}

// Blobs is Blob for many names in one exchange, which spares git and us the wait for each other. What is not found is nil.
func (r *Repo) Blobs(names []string, limit int64) ([][]byte, error) {
	var question strings.Builder
	for _, name := range names {
		if strings.ContainsAny(name, "\r\n") {
			name = "" // which git calls missing
		}
		question.WriteString(name + "\n")
	}
	blobs := make([][]byte, len(names))
	err := r.blobs.ask(question.String(), func(out *bufio.Reader) error {
		for i := range names {
			if _, err := readReply(out, readUpTo(limit, &blobs[i])); err != nil {
				blobs[i] = nil
				return err
			}
		}
		return nil
	})
	return blobs, err
}

func readUpTo(limit int64, data *[]byte) func(size int64, content io.Reader) error {
	return func(size int64, content io.Reader) (err error) {
		if size <= limit {
			*data = make([]byte, size)
			_, err = io.ReadFull(content, *data)
		}
		return err
	}
}

// readBlob hands a file's content to read, which need not take all of it.
func (r *Repo) readBlob(name string, read func(size int64, content io.Reader) error) (found bool, err error) {
	kind, err := r.readObject(name, read)
	return kind == "blob" && err == nil, err
}

// readObject is readBlob that returns the object's kind, or "" if there is none.
func (r *Repo) readObject(name string, read func(size int64, content io.Reader) error) (kind string, err error) {
	if strings.ContainsAny(name, "\r\n") {
		return "", nil
	}
	err = r.blobs.ask(name+"\n", func(out *bufio.Reader) (err error) {
		kind, err = readReply(out, read)
		return err
	})
	if errors.Is(err, errUnfetched) {
		return "", nil
	}
	return kind, err
}

// readReply reads one answer of `git cat-file --batch`.
func readReply(out *bufio.Reader, read func(size int64, content io.Reader) error) (kind string, err error) {
	header, err := out.ReadString('\n')
	if err != nil || strings.HasSuffix(header, " missing\n") || strings.HasSuffix(header, " ambiguous\n") {
		return "", err
	}
	fields := strings.Fields(header)
	if len(fields) != 3 {
		return "", nil // a submodule's commit, which this repository does not hold
	}
	size, err := strconv.ParseInt(fields[2], 10, 64)
	if err != nil {
		return "", fmt.Errorf("unexpected reply: %w", err)
	}
	content := &io.LimitedReader{R: out, N: size}
	if kind = fields[1]; kind == "blob" {
		if err := read(size, content); err != nil {
			return kind, err
		}
	}
	_, err = io.CopyN(io.Discard, out, content.N+1)
	return kind, err
}
