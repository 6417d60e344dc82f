package project

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"clscope/debugger/check"
	"clscope/debugger/host"
)

// expected says what each key takes, for the message about a value of another type.
var expected = map[string]string{
	"version": "a number", "executable": "a path in quotes", "arguments": `a list such as ["--size", "512"]`,
	"working_directory": "a path in quotes", "source_folders": `a list such as ["kernels"]`,
	"build_command": "a command in quotes", "platform": "a name in quotes", "environment": `a table of lines such as NAME = "value"`,
	"host": `a name in quotes, such as "me@gpu1"`, "host_folder": "a path in quotes",
	"recording": "a table", "recording.functions": `a list such as ["clEnqueue*"]`, "recording.leave_out": `a list such as ["clGet*"]`,
	"recording.delay": `a time in quotes, such as "2s"`, "recording.duration": `a time in quotes, such as "2s"`,
	"recording.paused": "true or false", "recording.call_sites": "true or false",
	"watches": `a list such as ["n", "a[i]"]`, "breakpoints": "tables that begin with [[breakpoints]]",
	"breakpoints.location": `a place in quotes, such as "host.c:45"`, "breakpoints.condition": `an expression in quotes, such as "i == 3"`,
	"breakpoints.skip": "a number", "breakpoints.disabled": "true or false",
	"wavefront": "a number", "suppressions": "tables that begin with [[suppressions]]", "suppressions.kind": `a kind in quotes, such as "race"`,
	"suppressions.kernel": "a name in quotes", "suppressions.file": "a name in quotes", "suppressions.line": "a number",
	"suppressions.name": "a name in quotes", "suppressions.reason": "a text in quotes",
}

func decodeText(data []byte) []byte {
	// A failure leaves the text cut, which the parser then reports by line.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}

func parse(data []byte) (Settings, error) {
	text := decodeText(data)
	if bytes.IndexByte(text, 0) >= 0 {
		return Settings{}, errors.New("line 1: this is not a project file. To profile a program directly, put -- before its name")
	}
	var settings Settings
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&settings)
	// A later version may have settings that are unknown here, so its number comes first.
	if settings.Version > Version {
		return Settings{}, fmt.Errorf("line %d: version %d is newer than this clscope reads; upgrade clscope", lineOf(text, "version"), settings.Version)
	} else if err != nil {
		return Settings{}, explain(err, text)
	}
	if key, err := settings.check(); err != nil {
		return Settings{}, fmt.Errorf("line %d: %w", lineOf(text, key), err)
	}
	return settings, nil
}

func explain(err error, text []byte) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		known := make([]string, 0, len(expected))
		for key := range expected {
			known = append(known, key)
		}
		slices.Sort(known)
		return fmt.Errorf("line %d: there is no setting %q. The settings are %s", line, strings.Join(unknown.Errors[0].Key(), "."), strings.Join(known, ", "))
	}
	mistake, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	line, _ := mistake.Position()
	message := strings.TrimPrefix(mistake.Error(), "toml: ")
	if key := tableNumber.ReplaceAllString(keyAt(text, line), ""); strings.HasPrefix(message, "cannot ") && expected[key] != "" {
		message = key + " must be " + expected[key]
	} else if strings.HasPrefix(message, "cannot ") && strings.HasPrefix(key, "environment.") {
		message = "the value of " + key + " must be in quotes"
	}
	return fmt.Errorf("line %d: %s", line, message)
}

// check returns what is wrong with the settings, and under which key.
func (s Settings) check() (key string, err error) {
	switch {
	case s.Version < 0:
		return "version", errors.New("the version must be 1")
	case strings.TrimSpace(s.Executable) == "":
		return "executable", errors.New(`the project names no executable; give the program's path, as in executable = "build/blur"`)
	}
	if err := CheckHost(s.Host); err != nil {
		return "host", err
	}
	for name := range s.Environment {
		if err := checkVariableName(name); err != nil {
			return "environment." + name, err
		}
	}
	for i, b := range s.Breakpoints {
		if err := host.CheckBreakpoint(host.Breakpoint{Location: b.Location, Condition: b.Condition, Skip: b.Skip}); err != nil {
			return nth("breakpoints", i), err
		}
	}
	for i, suppression := range s.Suppressions {
		if err := suppression.Validate(); err != nil {
			return nth("suppressions", i), err
		}
	}
	if err := check.ValidateWavefront(s.Wavefront); err != nil {
		return "wavefront", err
	}
	key, err = s.Recording.Check()
	return "recording." + key, err
}

// hostName leaves out what ssh would take for an option, and what it could hand to a shell through a ProxyCommand.
var hostName = regexp.MustCompile(`^(\w[\w.@:/%+\[\]-]*|::[\w.:]*)?$`)

// CheckHost takes "" for this machine.
func CheckHost(host string) error {
	if !hostName.MatchString(host) || strings.Contains(host, "@-") || strings.Contains(host, "/-") {
		return fmt.Errorf("%q cannot name an SSH host; write it as gpu1, me@gpu1 or ssh://me@gpu1:2222, and put options in ~/.ssh/config", host)
	}
	return nil
}

// ParseVariables reads environment variables that are written NAME=VALUE.
func ParseVariables(assignments []string) (map[string]string, error) {
	variables := map[string]string{}
	for _, assignment := range assignments {
		name, value, ok := strings.Cut(assignment, "=")
		if name = strings.TrimSpace(name); !ok || checkVariableName(name) != nil {
			return nil, fmt.Errorf("an environment variable is written NAME=VALUE, not %q", assignment)
		}
		variables[name] = value
	}
	return variables, nil
}

func checkVariableName(name string) error {
	if name == "" || strings.ContainsAny(name, "=\x00") {
		return fmt.Errorf("%q cannot name an environment variable", name)
	}
	return nil
}
