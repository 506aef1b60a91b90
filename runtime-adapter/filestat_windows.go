package adapter

import (
	"encoding/binary"

	"golang.org/x/sys/windows"
)

func statFile(path string) (fileStat, bool) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return fileStat{}, false
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(name, windows.FILE_READ_ATTRIBUTES, share,
		nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
	if err != nil {
		return fileStat{}, false
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	var info windows.ByHandleFileInformation
	var basic struct { // FILE_BASIC_INFO, whose fourth time is the last change
		_     [0]int64 // for its alignment
		bytes [40]byte
	}
	if windows.GetFileInformationByHandle(handle, &info) != nil ||
		windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, &basic.bytes[0], uint32(len(basic.bytes))) != nil {
		return fileStat{}, false
	}
	low, high := binary.LittleEndian.Uint32(basic.bytes[24:]), binary.LittleEndian.Uint32(basic.bytes[28:])
	changed := windows.Filetime{LowDateTime: low, HighDateTime: high}
	return fileStat{
		size:    int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow),
		inode:   uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow),
		changed: changed.Nanoseconds(),
	}, changed != windows.Filetime{} // FAT keeps no such time
}
