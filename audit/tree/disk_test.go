package tree

import (
	"bytes"
	"io"
	"os"
	"testing"
)

// Linux gives this file a page at a time, as a network file system may give any file.
func TestShortReadIsNotTheEndOfAFile(t *testing.T) {
	const path = "/proc/self/smaps"
	file, err := NewDisk(nil).Open(path)
	if os.IsNotExist(err) {
		t.Skip("this system has no", path)
	} else if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	buffer := make([]byte, 1<<20)
	n, err := io.ReadFull(file, buffer)
	if mappings := bytes.Count(buffer[:n], []byte("VmFlags:")); mappings < 8 {
		t.Errorf("read %d mappings in %d bytes: %v", mappings, n, err)
	}
}
