package lockfile

import (
	"errors"
	"runtime"
	"strings"

	"golang.org/x/sys/windows"

	"integrity/hash"
)

// exclude keeps other runs of Replace out of a folder until release is called or the process ends.
// Windows cannot lock a folder, so a mutex is named after it.
func exclude(folder string) (release func(), err error) {
	name := windows.StringToUTF16Ptr("integrity-" + hash.Bytes([]byte(strings.ToLower(folder))).Short())
	mutex, err := windows.CreateMutex(nil, false, name)
	if err != nil && !errors.Is(err, windows.ERROR_ALREADY_EXISTS) {
		return nil, err
	}
	runtime.LockOSThread() // a mutex belongs to a thread
	release = func() {
		_ = windows.ReleaseMutex(mutex)
		_ = windows.CloseHandle(mutex)
		runtime.UnlockOSThread()
	}
	if _, err := windows.WaitForSingleObject(mutex, windows.INFINITE); err != nil {
		release()
		return nil, err
	}
	return release, nil
}
