package mirror

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"clscope/opencl/agent"
	"clscope/opencl/api"
)

// maxStore bounds the recipes on disk. Those that were used longest ago go first.
const maxStore = 256 << 20

// binaryStore is a folder with the recipe of each binary that a program has asked its driver for.
type binaryStore string

func newBinaryStore(cacheDir string) binaryStore {
	return binaryStore(filepath.Join(cacheDir, "sources-1"))
}

// writeToCache need not be atomic: the program may be waiting, and what is half written does not parse.
func writeToCache(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

func (s binaryStore) path(binary []byte) string {
	return filepath.Join(string(s), fmt.Sprintf("%x.json", sha256.Sum256(binary)))
}

func (s binaryStore) load(binary []byte) *recipe {
	path, r := s.path(binary), &recipe{stored: true}
	if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, r) != nil || len(r.Units) == 0 {
		return &recipe{missing: ErrUnknownBinary}
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // it only goes sooner
	return r
}

// store does what it can: a binary that it fails to remember is explained when it is met again.
func (s binaryStore) store(binary []byte, r *recipe) {
	if text, err := json.Marshal(r); err == nil {
		_ = writeToCache(s.path(binary), text)
	}
}

func (s binaryStore) trim() {
	entries, _ := os.ReadDir(string(s))
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, file := range files {
		if total += file.Size(); total > maxStore {
			_ = os.Remove(filepath.Join(string(s), file.Name()))
		}
	}
}

func readBinaries(c *agent.Call, addresses, sizes []uint64) []agent.Answer {
	var questions []agent.Question
	for i := range min(len(addresses), len(sizes)) {
		questions = append(questions, agent.Read(addresses[i], sizes[i]))
	}
	return c.Ask(questions...)
}

// storeBinaries follows a query of CL_PROGRAM_BINARIES.
func (p *process) storeBinaries(c *agent.Call) {
	handle := c.Word("program")
	sizes := api.Numbers(ask(c, "clGetProgramInfo", handle, "CL_PROGRAM_BINARY_SIZES")["CL_PROGRAM_BINARY_SIZES"], c.WordSize)
	devices := devicesOf(c, handle)
	for i, binary := range readBinaries(c, c.Words("param_value"), sizes[:min(len(sizes), len(devices))]) {
		if r := p.bestRecipe(handle, devices[i]); len(binary) > 0 && r.missing == nil {
			p.binaries.store(binary, r)
			p.stored.Store(true)
		}
	}
}

func (p *process) hearOfBinaries(c *agent.Call) {
	if !c.Returned && !p.RefuseBinaries {
		return
	}
	recipes, devices := map[uint64]*recipe{}, c.Words("device_list")
	for i, binary := range readBinaries(c, c.Words("binaries"), c.Words("lengths")) {
		r := p.binaries.load(binary)
		if !c.Returned && len(binary) > 0 && r.missing != nil {
			c.Refuse()
			return
		} else if i < len(devices) {
			recipes[devices[i]] = r
		}
	}
	if !c.Returned {
		return
	}
	p.setProgram(c.Result, newProgram(recipes))
	// A trace has room for one source in each program.
	for _, device := range devices {
		if r := recipes[device]; r != nil && len(r.Units) == 1 {
			c.Recall(p.Session.SaveText(r.Units[0].Source), p.Session.SaveText([]byte(r.Units[0].Options)))
			return
		}
	}
}
