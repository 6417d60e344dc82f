// Package agent is the owner's side of the library that runs inside the user's program: it puts the library
// where a program can load it, passes it its settings, and talks to it. The library's source is in c/.
package agent

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// The Makefile puts the libraries here, so that one executable is all that a machine needs.
//
//go:embed all:built
var built embed.FS

const libraryName = "libclscope-agent.so"

// platformNames are the values that the dynamic linker gives $PLATFORM on x86, by word size.
var platformNames = map[string][]string{"64": {"x86_64", "haswell", "xeon_phi"}, "32": {"i686", "i586"}}

// Has32Bit reports whether this build carries an agent for 32-bit programs.
func Has32Bit() bool { return library("32") != nil }

func library(bits string) []byte {
	data, _ := built.ReadFile("built/agent" + bits + ".so")
	return data
}

// Install copies the agent into the first of the folders that suits, and returns the path by which programs
// load it. The copy stays, because processes of a run may outlive clscope and start others.
func Install(folders ...string) (string, error) {
	if library("64") == nil {
		return "", errors.New("this executable was built without the agent; build it with make")
	}
	digest := sha256.Sum256(append(library("64"), library("32")...))
	var failures []error
	for _, folder := range folders {
		path, err := installIn(folder, fmt.Sprintf("agent-%x", digest[:8]))
		if err == nil {
			return path, nil
		}
		failures = append(failures, err)
	}
	return "", errors.Join(failures...)
}

func installIn(folder, version string) (string, error) {
	if err := prepareFolder(folder); err != nil {
		return "", err
	}
	root := filepath.Join(folder, version)
	if runtime.GOARCH != "amd64" || !Has32Bit() {
		return filepath.Join(root, libraryName), writeLibrary(root, library("64"))
	}
	// One path serves both word sizes, since the dynamic linker of each process fills in the middle.
	for bits, names := range platformNames {
		for _, name := range names {
			if err := writeLibrary(filepath.Join(root, name), library(bits)); err != nil {
				return "", err
			}
		}
	}
	return filepath.Join(root, "$PLATFORM", libraryName), nil
}

func prepareFolder(folder string) error {
	if strings.ContainsAny(folder, " :$") {
		return fmt.Errorf("%s has a space, colon or dollar sign, which LD_PRELOAD cannot hold", folder)
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	// Whoever can write to the folder can put code into the user's programs.
	info, err := os.Lstat(folder)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Geteuid() || (info.IsDir() && info.Mode()&0o022 != 0) {
		return fmt.Errorf("%s can be changed by other users", folder)
	}
	var mount unix.Statfs_t
	if unix.Statfs(folder, &mount) == nil && mount.Flags&unix.ST_NOEXEC != 0 {
		return fmt.Errorf("%s is on a file system mounted noexec", folder)
	}
	return nil
}

func writeLibrary(folder string, data []byte) error {
	path := filepath.Join(folder, libraryName)
	if present, err := os.ReadFile(path); err == nil && bytes.Equal(present, data) {
		return nil
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o644, renameio.WithTempDir(folder))
}
