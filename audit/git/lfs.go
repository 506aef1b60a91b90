package git

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
)

// LongestPointer is the size that a Git LFS pointer stays below.
const LongestPointer = 1024

const pointerStart = "version https://git-lfs.github.com/spec/v1"

// IsPointer reports whether a file is a Git LFS pointer, which a clone has until it fetches the content.
func IsPointer(data []byte) bool {
	return len(data) < LongestPointer && bytes.HasPrefix(data, []byte(pointerStart)) && bytes.Contains(data, []byte("\noid sha256:"))
}

// PointerTo returns what Git LFS commits in place of some content. An empty file stays empty.
func PointerTo(content io.Reader) ([]byte, error) {
	sum := sha256.New()
	size, err := io.Copy(sum, content)
	if size == 0 {
		return nil, err
	}
	return fmt.Appendf(nil, "%s\noid sha256:%x\nsize %d\n", pointerStart, sum.Sum(nil), size), err
}
