package shell

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"clscope/app"
	"clscope/debugger/kernel"
)

const (
	// verdictTime bounds the wait for a device that may never finish.
	verdictTime = time.Minute
	lanesPerRow = 8
)

func (s *Shell) who(expression string) error { return s.show(s.debugger.WhoWrote(expression)) }

func (s *Shell) workItem(argument string) error {
	d, err := s.debugger.Dispatch(0)
	if err != nil {
		return err
	}
	global, err := d.WorkItem.Parse(argument)
	if err != nil {
		return err
	}
	return s.show(s.debugger.SelectWorkItem(global))
}

// lanes writes rows that begin with a global id. The value of a work-item that is not at the line is in brackets.
func (s *Shell) lanes(argument string) error {
	letters, expression := cutFormat(argument)
	more, expression := cutFormat(expression)
	radix := strings.Replace(letters+more, "a", "", 1)
	if len(radix) > 1 || strings.Trim(radix, "xduot") != "" {
		return fmt.Errorf("lanes takes a for all work-items and one of the formats xduot, not %q", letters+more)
	}
	l, err := s.debugger.Lanes(expression, strings.Contains(letters+more, "a"))
	if err != nil {
		return err
	}
	inactive, row := 0, ""
	for i := range l.Count() {
		text, x := l.Text(i, (radix + "\x00")[0]), uint64(i)%l.Size[0]
		if !l.IsActive(i) {
			inactive, text = inactive+1, "["+text+"]"
		}
		if x%lanesPerRow == 0 {
			row = kernel.ID(l.ID(i), l.Dimensions) + ":"
		}
		if row += "\t" + text; (x+1)%lanesPerRow == 0 || x+1 == l.Size[0] {
			s.answer("%s", row)
		}
	}
	if inactive > 0 {
		s.answer("Those in brackets are not at this line.")
	}
	if l.Problem != nil {
		s.answer("Some have no value: %v.", l.Problem)
	}
	return nil
}

func (s *Shell) rerun(string) error {
	stop, changes, err := s.debugger.Rerun(nil)
	for _, change := range changes {
		s.answer("%s", change)
	}
	return s.show(stop, err)
}

func (s *Shell) describeDispatch(string) error {
	d, err := s.debugger.Dispatch(verdictTime)
	if err == nil {
		r := d.WorkItem.Range
		s.answer("A replay of dispatch %d of %s, on %s", d.Nth, d.Kernel, d.Device)
		s.answer("Global size %s, local size %s, offset %s", kernel.ID(r.Global, r.Dimensions), kernel.ID(r.Local, r.Dimensions), kernel.ID(r.Offset, r.Dimensions))
		s.answer("Verdict against the device: %s.", d.Verdict)
	}
	return err
}

func (s *Shell) kernelOutput(string) error {
	text, err := s.debugger.KernelOutput()
	for line := range strings.Lines(string(text)) {
		s.answer("%s", strings.TrimSuffix(line, "\n"))
	}
	if err == nil && len(text) == 0 {
		s.answer("Nothing so far.")
	}
	return err
}

func (s *Shell) listBuffers(string) error {
	all, err := s.debugger.Buffers()
	for _, b := range all {
		s.answer("%s: %s", b.Name, b.Description)
	}
	return err
}

func (s *Shell) dump(argument string) error {
	words, err := splitArguments(argument)
	if err != nil {
		return err
	} else if len(words) < 2 {
		return errors.New("dump takes a file and a buffer; `info buffers` lists those")
	}
	path, words, layout := words[0], words[1:], []string(nil)
	if as := slices.Index(words, "as"); as > 0 {
		words, layout = words[:as], words[as+1:]
	}
	version := kernel.Now
	if last := kernel.Version(words[len(words)-1]); len(words) > 1 && slices.Contains(kernel.Versions, last) {
		version, words = last, words[:len(words)-1]
	}
	b, err := s.debugger.Buffer(strings.Join(words, " "))
	if err != nil && words[0] == "capture" {
		err = s.debugger.SaveCapture(path)
	} else if err == nil {
		err = s.export(b, version, layout, path)
	}
	if err == nil {
		s.answer("Wrote %s", path)
	}
	return err
}

func (s *Shell) export(b app.Buffer, version kernel.Version, layout []string, path string) (err error) {
	if len(layout) > 0 {
		b.Layout.Type = layout[0]
	}
	if len(layout) > 1 {
		if b.Layout.Width, err = strconv.Atoi(strings.Join(layout[1:], " ")); err != nil {
			return fmt.Errorf("a width should follow the type, not %q", layout[1:])
		}
	}
	return s.debugger.Export(b, version, b.Layout, nil, path)
}
