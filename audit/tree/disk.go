package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"integrity/audit/git"
)

// Disk reads the machine's own files.
type Disk struct {
	// textLinks maps the path of each link that git checked out as a text file to that text.
	textLinks map[string]string
	shortcut
}

// NewDisk returns the disk around a repository, which may be nil.
func NewDisk(repo *git.Repo) *Disk {
	d := &Disk{textLinks: map[string]string{}}
	if repo == nil {
		return d
	}
	d.openShortcut(repo.Root)
	for _, entry := range repo.Index {
		if entry.Mode() != git.ModeLink {
			continue
		}
		const longestTarget = 4096
		path := filepath.Join(repo.Root, entry.Path)
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Size() <= longestTarget {
			// With any other content it is the file that it seems to be.
			if text, err := os.ReadFile(path); err == nil && entry.Holds(text) {
				d.textLinks[path] = string(text)
			}
		}
	}
	return d
}

func (d *Disk) kindOf(dir, name string, mode fs.FileMode) Kind {
	switch {
	case mode&fs.ModeSymlink != 0 || len(d.textLinks) > 0 && d.textLinks[filepath.Join(dir, name)] != "":
		return Link
	case mode&fs.ModeIrregular != 0:
		// Windows reports junctions so, and also ordinary files that a cloud drive manages.
		if _, err := os.Readlink(filepath.Join(dir, name)); err == nil {
			return Link
		}
		return d.kindOf(dir, name, mode&^fs.ModeIrregular)
	case mode.IsRegular():
		return File
	case mode.IsDir():
		return Dir
	default:
		return Special
	}
}

// notThereErrors say that there is no such file, or that none could have the name.
var notThereErrors = func() []error {
	errs := []error{fs.ErrNotExist, syscall.ENOTDIR, syscall.ENAMETOOLONG, syscall.EINVAL, syscall.EILSEQ}
	if onWindows {
		const invalidDrive, driveNotReady, invalidName, badPath, nameTooLong, notAFolder syscall.Errno = 15, 21, 123, 161, 206, 267
		errs = append(errs, invalidDrive, driveNotReady, invalidName, badPath, nameTooLong, notAFolder)
	}
	return errs
}()

// Kind implements Source.
func (d *Disk) Kind(path string) (Kind, error) {
	info, err := os.Lstat(verbatim(path))
	if err == nil {
		return d.kindOf(path, "", info.Mode()), nil
	}
	for _, notThere := range notThereErrors {
		if errors.Is(err, notThere) {
			return Missing, nil
		}
	}
	return Missing, err
}

// Readlink implements Source.
func (d *Disk) Readlink(path string) (string, error) {
	if target, ok := d.textLinks[path]; ok {
		return target, nil
	}
	return os.Readlink(verbatim(path))
}

// Exists reports whether the disk has anything, even a dangling link, at the joined path.
func Exists(path ...string) bool {
	_, err := os.Lstat(filepath.Join(path...))
	return err == nil
}
