// Package assets holds the icon and the sample projects.
package assets

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Icon is the application's icon, as PNG: drawing an SVG would take a tenth of the start-up time.
//
//go:embed icon.png
var Icon []byte

// The Makefile builds each sample's program into its build folder.
//
//go:embed samples
var samples embed.FS

// Sample is a sample project.
type Sample struct {
	Name, Title, Description string
	// Guide is the file that walks the user through it, if it has one.
	Guide string
}

// Samples lists the sample projects.
var Samples = []Sample{
	{"pipeline", "Image pipeline", "Five kernels on one queue, uploads and downloads on another", ""},
	{"nbody", "N-body simulation", "Two kernels in a loop, held up by a blocking read", ""},
	{"relief", "A kernel with two bugs", "A five-step walk through kernel breakpoints, stepping back and Check", "relief.cl"},
}

// File is a file of a sample.
type File struct {
	Path string
	Data []byte
	Mode fs.FileMode
}

// SampleFiles returns the files of a sample.
func SampleFiles(name string) (files []File, err error) {
	if !slices.ContainsFunc(Samples, func(s Sample) bool { return s.Name == name }) {
		return nil, fmt.Errorf("there is no sample %q; `clscope sample` lists them", name)
	}
	root := path.Join("samples", name)
	add := func(from, to string, mode fs.FileMode) error {
		data, err := samples.ReadFile(from)
		files = append(files, File{to, data, mode})
		return err
	}
	if err := add("samples/sample.h", "sample.h", 0o644); err != nil {
		return nil, err
	}
	err = fs.WalkDir(samples, root, func(from string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		to := strings.TrimPrefix(from, root+"/")
		if path.Dir(to) == "build" {
			return add(from, to, 0o755)
		}
		return add(from, to, 0o644)
	})
	return files, err
}
