package analyzer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The kinds of instruction.
const (
	vectorALU    = "vector ALU"
	scalarALU    = "scalar ALU"
	vectorMemory = "vector memory"
	scalarMemory = "scalar memory"
	localMemory  = "local memory"
	branch       = "branch"
	waiting      = "wait and barrier"
)

// Kinds lists the keys of a kernel's mix.
var Kinds = []string{vectorALU, scalarALU, vectorMemory, scalarMemory, localMemory, branch, waiting}

type kindRule struct {
	pattern *regexp.Regexp
	kind    string
}

func rule(pattern, kind string) kindRule { return kindRule{regexp.MustCompile(pattern), kind} }

// kindRules are tried in order on a mnemonic. What none matches is vector ALU.
var kindRules = [...][]kindRule{
	amdgcn: {
		rule(`^s_(c?branch|setpc|swappc|set_pc|swap_pc|call|endpgm)`, branch), rule(`^s_(wait|nop|barrier|delay|clause|sleep|sendmsg|inst_prefetch|set_inst_prefetch|code_end)`, waiting),
		rule(`^s_(load|store|buffer|scratch|dcache|atomic)`, scalarMemory), rule(`^s_`, scalarALU), rule(`^(ds|lds)_`, localMemory),
		rule(`^(t?buffer|global|flat|image|scratch)_`, vectorMemory),
	},
	r600: {
		rule(`^(ALU|TEX$|VTX$|JUMP|ELSE|LOOP|POP|PUSH|END_LOOP|CF_|CONTINUE|CALL|PAD)`, branch), rule(`^GROUP_BARRIER`, waiting), rule(`^LDS_`, localMemory),
		rule(`^(VTX_|TEX_|MEM_|RAT_)`, vectorMemory),
	},
	ptx: {
		rule(`^(bra|call|ret|exit|trap)`, branch), rule(`^(bar|membar|fence)`, waiting), rule(`^(ld|st)\.(param|const)`, scalarMemory),
		rule(`^(ld|st|atom|red)\..*shared`, localMemory), rule(`^(ldu?|st|atom|red|tex|su(ld|st))\.`, vectorMemory),
	},
}

var (
	fileDirective = regexp.MustCompile(`(?m)^\s*\.file\s+(\d+) .*"(?:[^"]*/)?` + regexp.QuoteMeta(sourceName) + `"`)
	ptxFunction   = regexp.MustCompile(`\.(?:entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)`)
	ptxArray      = regexp.MustCompile(`^\.(shared|local)\s.*\.[a-z](\d+)\s+[^\s\[;]+(?:\[(\d+)\])?;`)
	ptxRegisters  = regexp.MustCompile(`^\.reg \.[bfus](\d+)\s+%\w+<(\d+)>`)
	noise         = regexp.MustCompile(`^(\.L|\$?L__?)(tmp|func_|info_string|debug|section|line_table|cu_|str_off|addr_table)|\$local:$|^\w+ = `)
)

// assemblyReader goes over clang's assembly.
type assemblyReader struct {
	family    family
	lines     []Line
	functions map[string]*Kernel
	kinds     map[string]string // by mnemonic

	file     string // the number of the source
	line     int
	function *Kernel
	inBody   bool
	// config has the pairs of register and value that come before a function for a VLIW chip.
	config []int
}

func readAssembly(text string, f family) ([]Line, map[string]*Kernel) {
	r := &assemblyReader{family: f, functions: map[string]*Kernel{}, kinds: map[string]string{}}
	if match := fileDirective.FindStringSubmatch(text); match != nil {
		r.file = match[1]
	}
	for line := range strings.Lines(text) {
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "":
		case strings.HasPrefix(trimmed, ".section") && strings.Contains(trimmed, ".debug_"), trimmed == ".amdgpu_metadata":
			return r.lines, r.functions
		case trimmed[0] == ';':
			r.comment(trimmed)
		case f == ptx && ptxFunction.MatchString(trimmed):
			r.begin(ptxFunction.FindStringSubmatch(trimmed)[1])
			r.show(trimmed, 0)
		case trimmed[0] == '.' && !strings.HasSuffix(strings.Fields(trimmed)[0], ":"):
			r.directive(trimmed)
		case r.inBody:
			r.statement(trimmed)
		}
	}
	return r.lines, r.functions
}

func (r *assemblyReader) show(text string, source int) { r.lines = append(r.lines, Line{text, source}) }

func (r *assemblyReader) begin(name string) {
	k := &Kernel{Name: name, Mix: map[string]int{}}
	if r.function, r.functions[name], r.inBody, r.line = k, k, true, 0; len(r.lines) > 0 {
		r.show("", 0)
	}
	switch r.family {
	case ptx:
		k.LDS, k.Scratch, k.VirtualRegisters = new(0), new(0), new(0)
	case r600:
		// The compiler keeps private arrays in registers on these chips.
		k.LDS, k.Scratch, k.Code = new(0), new(0), new(0)
		for ; len(r.config) >= 2; r.config = r.config[2:] {
			switch register, value := r.config[0], r.config[1]; register {
			case 0x288D4: // SQ_PGM_RESOURCES_LS
				k.VGPRs = new(value & 0xff)
			case 0x288E8: // SQ_LDS_ALLOC
				k.LDS = new(4 * value)
			}
		}
	default:
	}
}

func number(text string) int {
	value, _ := strconv.Atoi(text)
	return value
}

func (r *assemblyReader) directive(text string) {
	switch f := strings.Fields(text); {
	case f[0] == ".loc" && len(f) > 2:
		if r.line = 0; f[1] == r.file {
			r.line = number(f[2])
		}
	case f[0] == ".type" && strings.HasSuffix(text, ",@function") && !strings.Contains(text, "$local"):
		r.begin(strings.Trim(strings.TrimSuffix(f[1], ",@function"), `"`))
	case f[0] == ".size":
		r.inBody = false
	case f[0] == ".section":
		r.config = nil
	case f[0] == ".long" && len(f) > 1 && r.family == r600:
		r.config = append(r.config, number(f[1]))
	case r.family == ptx && r.inBody:
		r.show("    "+strings.Join(f, " "), 0)
		if m := ptxArray.FindStringSubmatch(text); m != nil {
			*map[string]*int{"shared": r.function.LDS, "local": r.function.Scratch}[m[1]] += number(m[2]) / 8 * max(1, number(m[3]))
		} else if m := ptxRegisters.FindStringSubmatch(text); m != nil {
			*r.function.VirtualRegisters += max(1, number(m[1])/32) * max(0, number(m[2])-1)
		}
	}
}

// comment reads the figures that follow a function. Later ones, which count more, replace earlier ones.
func (r *assemblyReader) comment(text string) {
	k, f := r.function, strings.Fields(strings.Replace(text, " = ", ": ", 1))
	if k == nil || r.inBody || len(f) < 3 {
		return
	}
	figure := map[string]**int{
		"codeLenInByte:": &k.Code, "NumSgprs:": &k.SGPRs, "TotalNumSgprs:": &k.SGPRs, "NumVgprs:": &k.VGPRs, "TotalNumVgprs:": &k.VGPRs,
		"ScratchSize:": &k.Scratch, "LDSByteSize:": &k.LDS, "Occupancy:": &k.ClangWaves,
	}[f[1]]
	// Where a callee is not known, newer versions write a formula.
	if value, err := strconv.Atoi(f[2]); figure != nil && err == nil {
		*figure = &value
	}
}

func (r *assemblyReader) statement(text string) {
	if r.family == amdgcn {
		text, _, _ = strings.Cut(text, " ;")
	}
	if text = strings.Join(strings.Fields(text), " "); noise.MatchString(text) || strings.HasPrefix(text, "//") {
		return
	}
	k := r.function
	if start, isClause := strings.CutSuffix(text[strings.LastIndexByte(text, ' ')+1:], ":"); isClause {
		if r.show(text, 0); k.Code != nil && strings.Contains(text, "clause starting") {
			*k.Code = vliwWord * number(start)
		}
		return
	}
	mnemonic, _, _ := strings.Cut(text, " ")
	if strings.HasPrefix(mnemonic, "@") {
		mnemonic, _, _ = strings.Cut(strings.TrimPrefix(text, mnemonic+" "), " ")
	}
	isInstruction := r.family != ptx || (strings.HasSuffix(text, ";") && text[0] != ')' && text[0] != '}')
	if r.family == r600 {
		if *k.Code += vliwWord; strings.HasPrefix(mnemonic, "VTX_") || strings.HasPrefix(mnemonic, "TEX_") {
			*k.Code += vliwWord
		}
		isInstruction = mnemonic[0] >= 'A' // and no literal
	}
	if r.show("    "+text, r.line); isInstruction {
		k.Mix[r.kindOf(mnemonic)]++
		k.Instructions++
	}
}

// vliwWord is the size of an instruction or a pair of literals. A fetch takes two.
const vliwWord = 8

func (r *assemblyReader) kindOf(mnemonic string) string {
	kind, known := r.kinds[mnemonic]
	if !known {
		rules := kindRules[r.family]
		kind = vectorALU
		if i := slices.IndexFunc(rules, func(k kindRule) bool { return k.pattern.MatchString(mnemonic) }); i >= 0 {
			kind = rules[i].kind
		}
		r.kinds[mnemonic] = kind
	}
	return kind
}
