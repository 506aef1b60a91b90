package tree

import (
	"io"
	"os"

	"golang.org/x/sys/windows"
)

// errInvalidName is what the system says of a name that no file can have.
const errInvalidName = windows.ERROR_INVALID_NAME

// Open implements Source.
func (*Disk) Open(path string) (io.ReadCloser, error) { return os.Open(path) }
