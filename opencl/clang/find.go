// Package clang turns OpenCL C into textual LLVM IR with the user's clang, which runs in a child process.
package clang

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The major versions whose IR can be read.
const (
	Oldest = 14
	Newest = 22
)

// EnvClang is the variable that names the clang to use, as a path or a command.
const EnvClang = "CLSCOPE_CLANG"

// ErrMissing is the cause where no clang can be used.
var ErrMissing = fmt.Errorf("no clang of version %d to %d was found", Oldest, Newest)

// Remedy says what to do about ErrMissing.
const Remedy = "Install the package clang (apt install clang, dnf install clang or pacman -S clang), or name one with " + EnvClang + "."

const defaultTimeout = 2 * time.Minute

// Compiler is one installed clang. Any goroutine may use it.
type Compiler struct {
	Path    string
	Version int
	// Timeout bounds each run of clang.
	Timeout time.Duration

	headers string // the folder of clang's own
}

// Find returns the chosen clang, or if that is empty the first that serves in the folders of searchPath:
// plain clang, and then the numbered ones from the newest.
func Find(chosen, searchPath string) (*Compiler, error) {
	names := []string{chosen}
	if chosen == "" {
		names = append([]string{"clang"}, numberedNames()...)
	}
	var rejected []string
	for _, name := range names {
		path, found := locate(name, searchPath)
		if !found {
			continue
		}
		compiler, err := examine(path)
		if err == nil {
			return compiler, nil
		}
		rejected = append(rejected, fmt.Sprintf("%s %v", path, err))
	}
	if len(rejected) > 0 {
		return nil, fmt.Errorf("%w: %s", ErrMissing, strings.Join(rejected, "; "))
	} else if chosen != "" {
		return nil, fmt.Errorf("%w: %s is %q, which is no executable", ErrMissing, EnvClang, chosen)
	}
	return nil, fmt.Errorf("%w in %s", ErrMissing, searchPath)
}

func numberedNames() (names []string) {
	for version := Newest; version >= Oldest; version-- {
		names = append(names, fmt.Sprintf("clang-%d", version))
	}
	return names
}

// Installed returns each version that is installed under its numbered name, newest first.
func Installed(searchPath string) (compilers []*Compiler) {
	for _, name := range numberedNames() {
		if c, err := Find(name, searchPath); err == nil {
			compilers = append(compilers, c)
		}
	}
	return compilers
}

// locate passes over relative folders, in which a project could have put a program of that name.
func locate(name, searchPath string) (string, bool) {
	if strings.Contains(name, "/") {
		path, err := filepath.Abs(name)
		return path, err == nil && isExecutable(path)
	}
	for _, folder := range filepath.SplitList(searchPath) {
		if path := filepath.Join(folder, name); filepath.IsAbs(path) && isExecutable(path) {
			return path, true
		}
	}
	return "", false
}

func isExecutable(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}

// Clang keeps its headers in lib/clang/VERSION.
var headersVersion = regexp.MustCompile(`/clang/(\d+)[\d.]*/include$`)

// ownHeaders looks beside the executable before it asks, since starting clang takes as long as a small compilation.
func (c *Compiler) ownHeaders() (string, error) {
	if target, err := filepath.EvalSymlinks(c.Path); err == nil && strings.HasPrefix(filepath.Base(target), "clang") {
		if found, _ := filepath.Glob(filepath.Join(filepath.Dir(target), "../lib/clang/*/include")); len(found) > 0 {
			first, _ := filepath.EvalSymlinks(found[0])
			if last, _ := filepath.EvalSymlinks(found[len(found)-1]); first == last {
				return found[0], nil
			}
		}
	}
	folder, err := c.run(context.Background(), "/", "-print-resource-dir")
	return filepath.Join(strings.TrimSpace(string(folder)), "include"), err
}

func examine(path string) (c *Compiler, err error) {
	c = &Compiler{Path: path, Timeout: 10 * time.Second}
	if c.headers, err = c.ownHeaders(); err != nil {
		return nil, fmt.Errorf("does not run: %w", err)
	}
	match := headersVersion.FindStringSubmatch(c.headers)
	if match == nil {
		return nil, errors.New("does not tell its version")
	}
	if c.Version, _ = strconv.Atoi(match[1]); c.Version < Oldest || c.Version > Newest {
		return nil, fmt.Errorf("is version %d", c.Version)
	}
	if _, err := os.Stat(filepath.Join(c.headers, "opencl-c-base.h")); err != nil {
		return nil, fmt.Errorf("has no OpenCL header in %s", c.headers)
	}
	c.Timeout = defaultTimeout
	return c, nil
}
