package program

import (
	"os"
	"path/filepath"
)

// BytecodeVariable has Python keep its bytecode in one folder, and pass over any __pycache__ beside a source.
// Python runs such bytecode in place of the source, and no lock can hold it.
const BytecodeVariable = "PYTHONPYCACHEPREFIX"

// BytecodeFolder is the value of BytecodeVariable for what we launch: the user's own, if that is an absolute path.
func BytecodeFolder() string {
	if own := os.Getenv(BytecodeVariable); filepath.IsAbs(own) {
		return own
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return os.DevNull // Python goes on without a cache. The shared temporary folder would let other users fill it.
	}
	return filepath.Join(cache, "integrity", "pycache")
}

// BytecodeEnv is that variable as an entry of an environment.
func BytecodeEnv() string { return BytecodeVariable + "=" + BytecodeFolder() }
