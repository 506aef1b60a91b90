package tree

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

func TestLargeFilesAreReadWholeAndTwoAtATime(t *testing.T) {
	dir, _ := RealPath(t.TempDir())
	files := New(Layout{Root: dir}, NewDisk(nil))
	for _, size := range []int{LargeFile, LargeFile + 1, 3 * LargeFile} {
		want := bytes.Repeat([]byte{'a'}, size)
		if err := os.WriteFile(filepath.Join(dir, "file"), want, 0o644); err != nil {
			t.Fatal(err)
		}
		var busy atomic.Int32
		var readers sync.WaitGroup
		for i := range 16 {
			readers.Go(func() {
				if i%4 == 0 {
					defer LongTurn()()
				}
				whole := files.View(files.Project().Child("file"), 3*LargeFile, func(text []byte) {
					defer busy.Add(-1)
					if n := busy.Add(1); !bytes.Equal(text, want) || size > LargeFile && n > 2 {
						t.Errorf("got %d of %d bytes, with %d readers at once", len(text), size, n)
					}
					runtime.Gosched()
				})
				if !whole {
					t.Errorf("%d bytes are within the limit", size)
				}
			})
		}
		readers.Wait()
	}
	if files.View(files.Project().Child("file"), 3*LargeFile-1, func([]byte) {}) {
		t.Error("a file past the limit was taken as whole")
	}
}
