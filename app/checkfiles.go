package app

import (
	"path/filepath"
	"strings"

	"clscope/app/project"
	"clscope/profiler/source"
)

// kernelFiles finds the user's files in the source that a program gave to its driver.
type kernelFiles struct {
	workingDirectory string
	folders          []string
}

func newKernelFiles(target Target, environment map[string]string) kernelFiles {
	k := kernelFiles{target.workingDirectory(), append(target.sourceFolders(), target.workingDirectory())}
	if executable, err := target.findExecutable(environment); err == nil {
		k.folders = append(k.folders, filepath.Dir(executable))
	}
	for _, argument := range target.Arguments {
		if filepath.Ext(argument) == ".cl" {
			k.folders = append(k.folders, filepath.Dir(project.Resolve(k.workingDirectory, argument)))
		}
	}
	return k
}

// locate looks for a file that is the source, or a part of it with that line. It names the file as a compiler would.
func (k kernelFiles) locate(given []byte, line int) (path string, fileLine int, found bool) {
	whole := source.Normalize(string(given))
	file, found := source.Search(k.folders, func(text string) bool {
		text = strings.TrimRight(text, "\n")
		before, _, contained := strings.Cut(whole, text)
		fileLine = line - strings.Count(before, "\n")
		// A #line in front of the file has changed what its lines are called.
		return contained && text != "" && !strings.Contains(before, "#line") && fileLine >= 1 && fileLine <= strings.Count(text, "\n")+1
	})
	if relative, err := filepath.Rel(k.workingDirectory, file.Path); err == nil && filepath.IsLocal(relative) {
		return relative, fileLine, found
	}
	return file.Path, fileLine, found
}
