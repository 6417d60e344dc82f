package clang

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"clscope/opencl/capture"
)

// Clang sees a unit through a virtual file system, so names from a capture never become paths that we write to.
const (
	// virtualRoot holds the source and the headers of clCompileProgram. Debug information leaves it out.
	virtualRoot = "/clscope-source"
	preludeName = virtualRoot + "/clscope-prelude.h"

	maxIncluded = 256 << 20
)

type overlayEntry struct {
	Type     string `json:"type"`
	Name     string `json:"name"`
	External string `json:"external-contents"`
}

// writeOverlay stores what clang is to see of a unit in dir, and returns the path of the file that maps it.
func (c *Compiler) writeOverlay(dir, name string, unit capture.Unit, device capture.Device) (string, error) {
	files := map[string][]byte{}
	for path, text := range unit.Files {
		files[filepath.Join("/", path)] = text
	}
	for header, text := range unit.Headers {
		files[filepath.Join(virtualRoot, header)] = text
	}
	files[filepath.Join(virtualRoot, name)], files[preludeName] = unit.Source, []byte(prelude(device))
	roots := []overlayEntry{{"directory-remap", c.headers, c.headers}}
	for i, path := range slices.Sorted(maps.Keys(files)) {
		stored := filepath.Join(dir, name+"."+strconv.Itoa(i))
		if err := os.WriteFile(stored, files[path], 0o600); err != nil {
			return "", err
		}
		roots = append(roots, overlayEntry{"file", path, stored})
	}
	overlay, err := json.Marshal(map[string]any{"version": 0, "use-external-names": false, "fallthrough": !unit.Sealed, "roots": roots})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, name+".overlay")
	return path, os.WriteFile(path, overlay, 0o600)
}

// seal adds the files that clang has read from disk. Its list has one path a line, with \ and " escaped.
func (c *Compiler) seal(unit capture.Unit, listPath string) (capture.Unit, error) {
	list, err := os.ReadFile(listPath)
	if err != nil {
		return unit, err
	}
	files, total := map[string][]byte{}, 0
	maps.Copy(files, unit.Files)
	unescape := strings.NewReplacer(`\\`, `\`, `\"`, `"`)
	for line := range strings.Lines(string(list)) {
		opened := unescape.Replace(strings.TrimSuffix(line, "\n"))
		path := filepath.Clean(opened)
		if _, known := files[path]; known || !filepath.IsAbs(path) || strings.HasPrefix(path, virtualRoot+"/") || strings.HasPrefix(path, c.headers+"/") {
			continue
		}
		if files[path], err = os.ReadFile(opened); err != nil {
			return unit, err
		}
		if total += len(files[path]); total > maxIncluded {
			return unit, fmt.Errorf("the included files hold more than %d MiB", maxIncluded>>20)
		}
	}
	unit.Files, unit.Sealed = files, true
	return unit, nil
}
