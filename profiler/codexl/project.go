package codexl

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const (
	maxProject = 4 << 20
	maxNesting = 64
)

// Settings are what a .cxl project says of its program.
type Settings struct {
	Executable, Arguments, WorkingDirectory string
	SourceFolders                           []string
	Environment                             map[string]string
	// Remote names the machine that the paths are on, for a remote session.
	Remote      string
	Breakpoints []Breakpoint
}

// Breakpoint is one of a project's. It is on a function or a kernel, on a line of a file, or on a kind of event.
type Breakpoint struct {
	// Name is that of the function, kernel, file or event.
	Name              string
	Line              int
	OnEvent, Disabled bool
}

func breakpointOf(values map[string]string) Breakpoint {
	b := Breakpoint{Name: values["FunctionName"], OnEvent: values["BreakpointType"] == "GenericBreakpoint", Disabled: values["IsEnabled"] == "false"}
	if strings.HasSuffix(values["BreakpointType"], "SourceCode") {
		b.Line, _ = strconv.Atoi(values["LineNumber"])
	}
	return b
}

// The loader of CodeXL makes these replacements one after another.
var variableEscapes = [][2]string{{"^((", "<"}, {"^))", ">"}, {"^(", "("}, {"^)", ")"}}

// ReadProject reads a .cxl file, which has two elements at its top and so is read token by token.
func ReadProject(path string) (Settings, error) {
	file, err := openText(path)
	if err != nil {
		return Settings{}, err
	}
	defer file.close()
	data, err := io.ReadAll(io.LimitReader(file, maxProject+1))
	if err != nil {
		return Settings{}, err
	} else if len(data) > maxProject {
		return Settings{}, fmt.Errorf("%s is larger than the limit of 4 MiB for a project", path)
	}
	decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(string(data), "\ufffd")))
	decoder.CharsetReader = func(_ string, decodedAlready io.Reader) (io.Reader, error) { return decodedAlready, nil }
	// CodeXL leaves an ampersand in a path as it is.
	decoder.Strict = false
	values, s := map[string]string{}, Settings{Environment: map[string]string{}}
	if err := readElements(decoder, values, &s); err != nil && values["ApplicationPath"] == "" || err != nil && !isCut(err) {
		line, _ := decoder.InputPos()
		return s, &LineError{path, line, err}
	}
	s.Executable, s.Arguments, s.WorkingDirectory = values["ApplicationPath"], values["ApplicationArguments"], values["WorkingDirectory"]
	s.SourceFolders = strings.FieldsFunc(values["SourceFilesDirectory"]+";"+values["SourceCodeRootDirectory"], func(r rune) bool { return r == ';' })
	if values["IsRemoteSession"] == "yes" {
		s.Remote = values["RemoteDaemonHostName"]
	}
	if s.Executable == "" {
		return s, fmt.Errorf("%s names no program in an ApplicationPath; a project of the Visual Studio edition has none", path)
	}
	return s, nil
}

func isCut(err error) bool {
	syntax, ok := errors.AsType[*xml.SyntaxError](err)
	return ok && strings.HasPrefix(syntax.Msg, "unexpected EOF")
}

// readElements keeps the children of the project's element as values, and the variables and breakpoints.
func readElements(decoder *xml.Decoder, values map[string]string, s *Settings) error {
	var text strings.Builder
	inner := map[string]string{} // the children of the variable or breakpoint at hand
	for depth := 0; depth <= maxNesting; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth++
			text.Reset()
		case xml.CharData:
			text.Write(token)
		case xml.EndElement:
			content := strings.TrimSpace(text.String())
			if content == "CodeXLEmptyString" {
				content = ""
			}
			switch depth--; token.Name.Local {
			case "EnvironmentVariable":
				if name := unescapeVariable(inner["VariableName"]); name != "" {
					s.Environment[name] = unescapeVariable(inner["VariableValue"])
				}
				clear(inner)
			case "Breakpoint":
				s.Breakpoints = append(s.Breakpoints, breakpointOf(inner))
				clear(inner)
			default:
				if inner[token.Name.Local] = content; depth == 1 {
					values[token.Name.Local] = content
				}
			}
			text.Reset()
		}
	}
	return fmt.Errorf("elements are nested more than %d deep", maxNesting)
}

func unescapeVariable(text string) string {
	for _, escape := range variableEscapes {
		text = strings.ReplaceAll(text, escape[0], escape[1])
	}
	return text
}
