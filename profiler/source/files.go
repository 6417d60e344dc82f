package source

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"clscope/session"
)

// Limits of a search, since a working directory may be a whole home folder.
const (
	maxEntries  = 50_000
	maxFileSize = 16 << 20
)

var extensions = []string{".cl", ".clh", ".ocl", ".opencl", ".clc", ".clcpp"}

// IsKernelFile reports whether a name is that of a kernel source file.
func IsKernelFile(path string) bool { return slices.Contains(extensions, filepath.Ext(path)) }

// File is a source file of the user's.
type File struct{ Path, Text string }

// Normalize removes what editors add: a byte-order mark, and carriage returns.
func Normalize(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
}

// Search returns the first kernel source file that matches, looking through the folders in order.
func Search(folders []string, matches func(text string) bool) (File, bool) {
	for file := range Files(folders) {
		if matches(file.Text) {
			return file, true
		}
	}
	return File{}, false
}

// Files yields the kernel source files in the folders, and in those below them.
func Files(folders []string) iter.Seq[File] {
	return func(yield func(File) bool) {
		stopped := false
		for i, folder := range folders {
			if stopped || slices.Contains(folders[:i], folder) {
				continue
			}
			entries := 0
			// The trailing slash follows a folder that is itself a link. What cannot be read is passed over.
			_ = filepath.WalkDir(folder+"/", func(path string, entry fs.DirEntry, err error) error {
				if entries++; entries > maxEntries {
					return fs.SkipAll
				} else if err == nil && entry.IsDir() && entries > 1 && (entry.Name()[0] == '.' || isSession(path)) {
					return fs.SkipDir
				}
				if text, readable := read(path); readable && !yield(File{filepath.Clean(path), text}) {
					stopped = true
					return fs.SkipAll
				}
				return nil
			})
		}
	}
}

// Twin returns the kernel source file, right in one of the folders, that has exactly these bytes.
// Only files of their size are read, so the folders may hold thousands.
func Twin(folders []string, given []byte) (File, bool) {
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder) // what cannot be read is passed over
		for _, entry := range entries[:min(len(entries), maxEntries)] {
			path := filepath.Join(folder, entry.Name())
			if info, err := os.Stat(path); err == nil && info.Size() == int64(len(given)) {
				if text, readable := read(path); readable && text == Normalize(string(given)) {
					return File{path, text}, true
				}
			}
		}
	}
	return File{}, false
}

// isSession keeps a search from the copies of sources that sessions hold.
func isSession(path string) bool {
	return strings.HasSuffix(path, ".sessions") || filepath.Base(path) == session.SourcesDir && session.Dir(filepath.Dir(path)).IsSession()
}

func read(path string) (string, bool) {
	if !IsKernelFile(path) {
		return "", false
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return "", false
	}
	data, err := os.ReadFile(path)
	return Normalize(string(data)), err == nil
}
