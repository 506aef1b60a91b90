package git

import (
	"errors"
	"io"
	"slices"
	"strings"
)

// DropIntentToAdd takes the entries of `git add -N` out of Index. They look like empty files, but no commit has them.
func (r *Repo) DropIntentToAdd() error {
	if len(r.Index) == 0 {
		return nil
	}
	first := r.Index[0].Object()
	emptyBlob := objectID(newSum(first, "blob", 0))
	var empty []string
	for _, entry := range r.Index {
		if entry.Object() == emptyBlob && !entry.Unmerged() {
			empty = append(empty, entry.Path)
		}
	}
	if len(empty) == 0 {
		return nil
	}
	// Against the empty tree, every real entry is an addition. --cached keeps git out of the work tree, and so away from filters.
	args := []string{"--literal-pathspecs", "diff-index", "--cached", "--ita-invisible-in-index", "--name-only", "-z",
		objectID(newSum(first, "tree", 0)), "--"}
	const fitsCommandLine = 30
	if len(empty) <= fitsCommandLine {
		args = append(args, empty...)
	}
	listing, err := r.Output(args...)
	committed := map[string]bool{}
	for path := range strings.SplitSeq(listing, "\x00") {
		committed[path] = true
	}
	r.Index = slices.DeleteFunc(r.Index, func(e Entry) bool { return e.Object() == emptyBlob && !e.Unmerged() && !committed[e.Path] })
	return err
}

// OpenBlob streams an entry's content. No other blob can be read until it is closed or has ended.
func (r *Repo) OpenBlob(entry Entry) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() {
		found, err := r.readBlob(entry.Object(), func(_ int64, content io.Reader) error {
			if _, err := io.Copy(writer, content); !errors.Is(err, io.ErrClosedPipe) {
				return err
			}
			return nil // the reader has seen enough
		})
		if err == nil && !found {
			err = errors.New("this clone lacks its staged content; check the file out, so that git fetches it")
		}
		_ = writer.CloseWithError(err)
	}()
	return reader
}
