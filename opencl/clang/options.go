package clang

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"clscope/opencl/capture"
)

// Options is what a program's build options say, as far as they are allowed to reach clang.
// All else is dropped: options can load plug-ins and write files, and a capture may come from anyone.
type Options struct {
	// Language is the version of OpenCL C, as in its macro.
	Language int
	// RelaxedMath is set where the options allow results beyond the specification's error.
	RelaxedMath bool
	// FlushDenormals is set where they allow denormal numbers to become zero.
	FlushDenormals bool
	// UniformGroups is set where the size of a group has to divide that of the range.
	UniformGroups bool

	arguments []string
}

// Arguments returns the macros and the search paths, as clang takes them.
func (o Options) Arguments() []string { return o.arguments }

var (
	languages = map[string]int{"CL1.0": 100, "CL1.1": 110, "CL1.2": 120, "CL2.0": 200, "CL3.0": 300, "CL3.1": 300}
	macro     = regexp.MustCompile(`^[A-Za-z_][\w$]*($|[=(])`)
	// A backslash stays, unless it guards a quote or a space.
	plainBackslash = regexp.MustCompile(`\\[^"' ]`)
)

// splitOptions honours quotes, as drivers do. Where they are unbalanced, spaces alone divide.
func splitOptions(text string) []string {
	guarded := plainBackslash.ReplaceAllString(text, `\$0`)
	if words, err := shellquote.Split(guarded); err == nil {
		return words
	}
	return strings.Fields(text)
}

// ReadOptions reads the options of a unit that is compiled for a device.
func ReadOptions(unit capture.Unit, device capture.Device) (Options, error) {
	o := Options{Language: min(device.Language, 300)}
	words := splitOptions(unit.Options)
	for i := 0; i < len(words); i++ {
		word := words[i]
		if slices.Contains([]string{"-D", "-U", "-I", "-include", "-x"}, word) && i+1 < len(words) {
			i++
			word += words[i]
		}
		if err := o.add(word, unit.Directory); err != nil {
			return o, err
		}
	}
	o.UniformGroups = o.UniformGroups || o.Language < 200 || !device.NonUniformGroups
	return o, nil
}

// add passes each option on as one word, so that no value can be taken for an option or a file of options.
func (o *Options) add(word, directory string) error {
	rooted := func(path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join("/", directory, path)
	}
	switch {
	case strings.HasPrefix(word, "-D"), strings.HasPrefix(word, "-U"):
		if macro.MatchString(word[2:]) {
			o.arguments = append(o.arguments, word)
		}
	case strings.HasPrefix(word, "-I"):
		o.arguments = append(o.arguments, "-I"+rooted(word[2:]))
	case strings.HasPrefix(word, "-include") && !strings.HasPrefix(word, "-include-"):
		o.arguments = append(o.arguments, "-Xclang", "-include", "-Xclang", rooted(strings.TrimPrefix(word, "-include")))
	case strings.HasPrefix(word, "-cl-std="):
		name := strings.TrimPrefix(word, "-cl-std=")
		if o.Language = languages[strings.ToUpper(name)]; o.Language == 0 {
			return fmt.Errorf("the language %s is not OpenCL C 1.0 to 3.0", name)
		}
	case word == "-cl-single-precision-constant":
		o.arguments = append(o.arguments, word)
	case word == "-cl-fast-relaxed-math":
		// The option itself would only mark instructions.
		o.RelaxedMath, o.arguments = true, append(o.arguments, "-D__FAST_RELAXED_MATH__=1")
	case word == "-cl-unsafe-math-optimizations", word == "-cl-mad-enable", word == "-cl-finite-math-only":
		o.RelaxedMath = true
	case word == "-cl-denorms-are-zero":
		o.FlushDenormals = true
	case word == "-cl-uniform-work-group-size":
		o.UniformGroups = true
	}
	return nil
}
