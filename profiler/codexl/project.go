package codexl

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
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
	Remote string
}

// The loader of CodeXL makes these replacements one after another.
var variableEscapes = [][2]string{{"^((", "<"}, {"^))", ">"}, {"^(", "("}, {"^)", ")"}}

// ReadProject reads a .cxl file, which has two elements at its top and so is read token by token.
func ReadProject(path string) (Settings, error) {
	file, err := os.Open(path)
	if err != nil {
		return Settings{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(decoded(file), maxProject+1))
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
	if err := readElements(decoder, values, s.Environment); err != nil && values["ApplicationPath"] == "" || err != nil && !isCut(err) {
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

// readElements keeps the children of the project's element, and the variables.
func readElements(decoder *xml.Decoder, values, environment map[string]string) error {
	var text strings.Builder
	var name, value string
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
			case "VariableName":
				name = unescapeVariable(content)
			case "VariableValue":
				value = unescapeVariable(content)
			case "EnvironmentVariable":
				if name != "" {
					environment[name] = value
				}
				name, value = "", ""
			default:
				if depth == 1 {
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
