package app

import (
	"errors"
	"fmt"
	"os"
)

func cannotWrite(path string, err error) *Failure {
	return fail(ExitOwnFailure, "Choose a folder that exists, has room, and that you can write to.", "Cannot write %s: %v.", path, reason(err))
}

// writeNew overwrites nothing, and leaves no file behind if it fails.
func writeNew(path string, write func(*os.File) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s exists already, and clscope overwrites nothing", path)
	} else if err != nil {
		return cannotWrite(path, err)
	} else if err = errors.Join(write(file), file.Close()); err != nil {
		_ = os.Remove(path) // the first error is the one to tell
		return cannotWrite(path, err)
	}
	return nil
}
