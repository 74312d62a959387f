package journal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// openCurrent opens and locks the current log, with room for a line, and
// returns its size. A full log becomes the previous one.
func openCurrent(home string) (file *os.File, size int64, locked bool, err error) {
	path := Path(home)
	for {
		file, locked, err := OpenLocked(path, os.O_APPEND)
		if err != nil {
			return nil, 0, false, err
		}
		info, err := file.Stat()
		if err != nil {
			return nil, 0, false, errors.Join(err, file.Close())
		}
		if !locked || info.Size()+maxLine <= maxFile {
			return file, info.Size(), locked, nil
		}
		// Another writer may have moved it while this one waited for the lock.
		if now, statErr := os.Stat(path); statErr == nil && os.SameFile(info, now) {
			err = os.Rename(path, previousPath(home))
		}
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, 0, false, err
		}
	}
}

// lockWait is all that a stuck holder of a lock can cost an agent.
const lockWait = 250 * time.Millisecond

// OpenLocked opens or creates an owner-only file, with its folders, and tries
// for a moment to lock it. Closing the file releases the lock.
func OpenLocked(path string, flag int) (file *os.File, locked bool, err error) {
	flag |= os.O_RDWR | os.O_CREATE
	file, err = os.OpenFile(path, flag, 0o600)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		file, err = os.OpenFile(path, flag, 0o600)
	}
	if err != nil {
		return nil, false, err
	}
	for start := time.Now(); ; time.Sleep(time.Millisecond) {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) || time.Since(start) > lockWait {
			return file, err == nil, nil
		}
	}
}
