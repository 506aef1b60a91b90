package adapter

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func stampOf(path string) (stamp, bool) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return stamp{}, false
	}
	handle, err := windows.CreateFile(name, windows.FILE_READ_ATTRIBUTES, windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE|windows.FILE_SHARE_DELETE,
		nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
	if err != nil {
		return stamp{}, false
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	var info windows.ByHandleFileInformation
	var basic struct { // FILE_BASIC_INFO
		_       [3]int64
		changed windows.Filetime
		_       int64
	}
	if windows.GetFileInformationByHandle(handle, &info) != nil ||
		windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic))) != nil {
		return stamp{}, false
	}
	return stamp{
		size:    int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow),
		inode:   uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow),
		changed: basic.changed.Nanoseconds(),
	}, basic.changed != windows.Filetime{} // FAT keeps no such time
}
