// Package agent is the owner's side of the library that runs inside the user's program: it puts the library
// where a program can load it, passes it its settings, and talks to it. The library's source is in c/.
package agent

import (
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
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
func Has32Bit() bool { return builtSums()["32"] != "" }

func builtPath(bits string) string { return "built/agent" + bits + ".so" }

var builtSums = sync.OnceValue(func() map[string]string {
	return map[string]string{"64": checksum(built, builtPath("64")), "32": checksum(built, builtPath("32"))}
})

// checksum returns "" for a file that cannot be read. Each run waits for seven of these, so no file is copied whole.
func checksum(folder fs.FS, name string) string {
	file, err := folder.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // it is only read
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// Install copies the agent into the first of the folders that suits, and returns the path by which programs
// load it. The copy stays, because processes of a run may outlive clscope and start others.
func Install(folders ...string) (string, error) {
	if builtSums()["64"] == "" {
		return "", errors.New("this executable was built without the agent; build it with make")
	}
	var failures []error
	for _, folder := range folders {
		path, err := installIn(folder, "agent-"+builtSums()["64"]+builtSums()["32"])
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
		return filepath.Join(root, libraryName), writeLibrary(root, "64")
	}
	// One path serves both word sizes, since the dynamic linker of each process fills in the middle.
	for bits, names := range platformNames {
		for _, name := range names {
			if err := writeLibrary(filepath.Join(root, name), bits); err != nil {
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

func writeLibrary(folder, bits string) error {
	if checksum(os.DirFS(folder), libraryName) == builtSums()[bits] {
		return nil
	}
	data, err := built.ReadFile(builtPath(bits))
	if err := errors.Join(err, os.MkdirAll(folder, 0o755)); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(folder, libraryName), data, 0o644, renameio.WithTempDir(folder))
}
