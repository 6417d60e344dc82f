package analyzer

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// module is what is shown and used of optimised IR. Package ir reads only what the engine runs, which is
// unoptimised and for SPIR, so the text is taken a line at a time here.
type module struct {
	lines     []Line
	kernels   []declaredKernel
	undefined []string
}

type declaredKernel struct {
	name      string
	groupSize int // 0 unless it requires one
}

var (
	functionName = regexp.MustCompile(`@"?([^"(]+)"?\(`)
	attachment   = regexp.MustCompile(`,? ![a-z][\w.]* !\d+`)
	sizeValue    = regexp.MustCompile(`i32 (\d+)`)
)

// after returns the word that follows a prefix in a text.
func after(text, prefix string) string {
	_, rest, _ := strings.Cut(text, prefix)
	if end := strings.IndexAny(rest, ", )}\n"); end >= 0 {
		return rest[:end]
	}
	return rest
}

// metadata has the text of each node, by its name.
type metadata map[string]string

// maxInlining bounds a walk along nodes.
const maxInlining = 256

// sourceLine returns the innermost line of a location that lies in the source itself.
func (m metadata) sourceLine(name string) int {
	for range maxInlining {
		node := m[name]
		if node == "" {
			break
		}
		scope := node
		if strings.HasPrefix(node, "!DILocation") || strings.HasPrefix(node, "distinct !DILocation") {
			scope = m[after(node, "scope: ")]
		}
		if isSource(strings.Trim(after(m[after(scope, "file: ")], "filename: "), `"`)) {
			line, _ := strconv.Atoi(after(node, "line: "))
			return line
		}
		name = after(node, "inlinedAt: ")
	}
	return 0
}

func readModule(text string) (m module) {
	nodes := metadata{}
	for line := range strings.Lines(text) {
		if name, node, found := strings.Cut(line, " = "); found && line[0] == '!' {
			nodes[name] = node
		}
	}
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \n")
		if strings.HasPrefix(line, "!") || strings.HasPrefix(line, "attributes #") || strings.HasPrefix(line, "; ") || strings.HasPrefix(line, "source_filename") ||
			(line == "" && (len(m.lines) == 0 || m.lines[len(m.lines)-1].Text == "")) {
			continue
		}
		if strings.HasPrefix(line, "de") {
			m.readFunction(line, nodes)
		}
		shown := Line{line, nodes.sourceLine(after(line, "!dbg "))}
		if strings.Contains(line, " !") {
			shown.Text = attachment.ReplaceAllString(line, "")
		}
		m.lines = append(m.lines, shown)
	}
	return m
}

func (m *module) readFunction(line string, nodes metadata) {
	match := functionName.FindStringSubmatch(line)
	switch {
	case match == nil, strings.HasPrefix(match[1], "llvm."), strings.HasPrefix(match[1], "__clang_ocl_kern_imp_"), strings.Contains(match[1], "printf"):
	case strings.HasPrefix(line, "declare"):
		m.undefined = append(m.undefined, demangle.Filter(match[1], demangle.NoParams))
	case strings.Contains(line, "!kernel_arg_addr_space"):
		k := declaredKernel{name: match[1]}
		for _, size := range sizeValue.FindAllStringSubmatch(nodes[after(line, "!reqd_work_group_size ")], 3) {
			n, _ := strconv.Atoi(size[1])
			k.groupSize = min(max(k.groupSize, 1)*n, 1<<20)
		}
		m.kernels = append(m.kernels, k)
	}
}

var (
	chipAttributes = regexp.MustCompile(` "target-cpu"="[^"]*"(?: "target-features"="[^"]*")?`)
	bodyCall       = regexp.MustCompile(`(call [^@\n]*@__clang_ocl_kern_imp_\w+\(.*\))(?: #\d+)?`)
	kernelBody     = regexp.MustCompile(`(?m)^define [^\n@]*(@__clang_ocl_kern_imp_\w+)\((?s:.*?)^}\n`)
)

// readyToInline removes what has kept newer versions of clang from inlining, and reports whether there was any.
//
// Newer libclc marks its functions with Tahiti's features. They then stay calls, and for RDNA are silently dropped.
// And for PTX a kernel only calls its body, which then has all the figures.
func readyToInline(module []byte) (_ []byte, changed bool) {
	marks := chipAttributes.FindAll(module, -1)
	if len(slices.CompactFunc(marks, bytes.Equal)) <= 1 && !bodyCall.Match(module) {
		return module, false
	}
	return bodyCall.ReplaceAll(chipAttributes.ReplaceAll(module, nil), []byte("$1 alwaysinline")), true
}

// withoutKernelBodies drops the second copy of each kernel that newer versions of clang keep for other kernels to
// call. It would show twice, and VLIW chips cannot compile it.
func withoutKernelBodies(module []byte) []byte {
	return kernelBody.ReplaceAllFunc(module, func(function []byte) []byte {
		if name := kernelBody.FindSubmatch(function)[1]; bytes.Count(module, append(slices.Clone(name), '(')) > 1 {
			return function
		}
		return nil
	})
}
