package shell

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"clscope/app"
	"clscope/debugger/host"
)

var conditionMark = regexp.MustCompile(`(^|\s)if(\s|\(|$)`)

func splitCondition(argument string) (b app.Breakpoint, err error) {
	b.Location = argument
	if at := conditionMark.FindStringSubmatchIndex(argument); at != nil {
		if b.Location, b.Condition = strings.TrimSpace(argument[:at[0]]), strings.TrimSpace(argument[at[4]:]); b.Condition == "" {
			err = errors.New("a condition should follow `if`")
		}
	}
	return b, err
}

// complete puts the current file before a bare line, and gives the current line for nothing at all.
func (s *Shell) complete(location string) (string, error) {
	if location == "" {
		thread, _, err := s.debugger.Stack()
		if err != nil || thread.Frame.File == "" {
			return "", errors.New("there is no current line; give FILE:LINE or a function")
		}
		return fmt.Sprintf("%s:%d", thread.Frame.File, thread.Frame.Line), nil
	} else if _, err := number(location, -1); err != nil {
		return location, nil //nolint:nilerr // it is not a bare line
	}
	if s.listed.File == "" {
		var err error
		if s.listed, err = s.debugger.Find(s.Target, "main"); err != nil || s.listed.File == "" {
			return "", errors.New("there is no current file; give FILE:LINE")
		}
	}
	return s.listed.File + ":" + location, nil
}

func breakAt(temporary bool) func(*Shell, string) error {
	return func(s *Shell, argument string) error {
		b, err := splitCondition(argument)
		if b.Temporary = temporary; err == nil {
			b.Location, err = s.complete(b.Location)
		}
		return s.add(b, err)
	}
}

func (s *Shell) catch(argument string) error {
	b, err := splitCondition(argument)
	if b.Location != "error" && b.Location != "errors" {
		return errors.New("only OpenCL errors can be caught: catch error")
	}
	b.Location = host.OnErrors
	return s.add(b, err)
}

func (s *Shell) watch(argument string) error {
	b, err := splitCondition(argument)
	b.Watch = true
	return s.add(b, err)
}

func (s *Shell) add(b app.Breakpoint, err error) error {
	if err == nil {
		b.ID, err = s.debugger.AddBreakpoint(b)
	}
	if err != nil {
		return err
	}
	for _, added := range s.debugger.Breakpoints() {
		if added.ID == b.ID {
			s.answer("%s", describeBreakpoint(added))
		}
	}
	return nil
}

// describeBreakpoint avoids the form FILE:LINE, by which scripts know a stop.
func describeBreakpoint(b app.Breakpoint) string {
	text := fmt.Sprintf("Breakpoint %d on %s", b.ID, b.Location)
	if file, line := b.Line(); b.Watch {
		text = fmt.Sprintf("Watchpoint %d on %s", b.ID, b.Location)
	} else if line > 0 {
		text = fmt.Sprintf("Breakpoint %d on line %d of %s", b.ID, line, file)
	}
	return text + b.Remarks()
}

func (s *Shell) listBreakpoints(string) error {
	breakpoints := s.debugger.Breakpoints()
	if len(breakpoints) == 0 {
		s.answer("No breakpoints.")
	}
	for _, b := range breakpoints {
		s.answer("%s", describeBreakpoint(b))
	}
	return nil
}

// forEach runs an action on the breakpoints that the argument numbers, or on all.
func (s *Shell) forEach(argument string, action func(id int) error) error {
	words := slices.DeleteFunc(strings.Fields(argument), func(word string) bool { return word == "breakpoints" })
	if len(words) == 0 {
		for _, b := range s.debugger.Breakpoints() {
			words = append(words, fmt.Sprint(b.ID))
		}
	}
	for _, word := range words {
		id, err := number(word, -1)
		if err == nil {
			err = action(id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Shell) delete(argument string) error {
	return s.forEach(argument, s.debugger.DeleteBreakpoint)
}

func enable(enabled bool) func(*Shell, string) error {
	return func(s *Shell, argument string) error {
		return s.forEach(argument, func(id int) error {
			return s.debugger.ChangeBreakpoint(id, func(b *app.Breakpoint) { b.Disabled = !enabled })
		})
	}
}

func (s *Shell) condition(argument string) error {
	first, condition, _ := strings.Cut(argument, " ")
	id, err := number(first, -1)
	if err != nil {
		return err
	}
	return s.debugger.ChangeBreakpoint(id, func(b *app.Breakpoint) { b.Condition = strings.TrimSpace(condition) })
}

func (s *Shell) ignore(argument string) error {
	first, rest, _ := strings.Cut(argument, " ")
	id, idErr := number(first, -1)
	count, countErr := number(rest, -1)
	if err := cmp.Or(idErr, countErr); err != nil {
		return err
	}
	active := s.debugger.IsActive()
	return s.debugger.ChangeBreakpoint(id, func(b *app.Breakpoint) {
		if b.Skip = count; active {
			b.Skip += b.Hits
		}
	})
}

func (s *Shell) save(string) error {
	p := s.Target.Project
	if p == nil {
		return errors.New("breakpoints are saved in a project, and this program was given without one")
	} else if err := s.App.SaveBreakpoints(p, s.debugger.Breakpoints(), p.Watches); err != nil {
		return err
	}
	s.answer("Saved in %s", p.Path)
	return nil
}
