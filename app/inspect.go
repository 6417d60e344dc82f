package app

import (
	"errors"
	"fmt"

	"clscope/debugger/expr"
	"clscope/debugger/host"
	"clscope/debugger/kernel"
	"clscope/debugger/symbols"
	"clscope/opencl/api"
	"clscope/profiler/describe"
	"clscope/profiler/source"
	"clscope/profiler/trace"
)

// MaxMemory is the most memory that is read at once.
const MaxMemory = 1 << 20

// Variable is a value as users see it.
type Variable struct {
	Name, Type, Text string
	IsArgument       bool
	// Children is how many members or elements it opens into.
	Children int64
	// IsIndexed is set where those are elements.
	IsIndexed bool

	value  expr.Value
	replay *kernel.Replay
}

// format names the objects behind handles, and the functions behind pointers.
func (r *debugRun) format(c *host.Controller, radix byte) expr.Format {
	thread, _, _ := c.Selection() // without one there is nothing to format
	return expr.Format{Radix: radix, Annotate: func(t *expr.Type, address uint64) (note string) {
		if t.Elem.Kind == expr.Function {
			return c.NameAt(address)
		} else if host.IsHandle(t) {
			_ = r.history.read(thread.PID, func(_ *trace.Trace, d *describe.Describer, p *trace.Process) { note = d.Handle(p, address) }) // the address must do
		}
		return note
	}}
}

// focus is the selected frame, be it a kernel's or the host's.
type focus struct {
	scope     func() (expr.Scope, error)
	variables func() ([]host.Variable, error)
	format    func(radix byte) expr.Format
	// replay is nil in the host.
	replay *kernel.Replay
}

func (d *Debugger) inFocus(use func(focus) error) error {
	v, inHost := d.visiting(), true
	err := v.look(func(r *kernel.Replay) error {
		if inHost = v.inHost; inHost {
			return v.checkHostFrame()
		}
		return use(focus{
			func() (expr.Scope, error) { return r.Scope(), nil }, func() ([]host.Variable, error) { return r.Variables(), nil }, r.Format, r,
		})
	})
	if v != nil && (err != nil || !inHost) {
		return err
	}
	r := d.run()
	return r.do(func(c *host.Controller) error {
		return use(focus{c.Scope, c.Variables, func(radix byte) expr.Format { return r.format(c, radix) }, nil})
	})
}

func (f focus) variable(format expr.Format, name string, value expr.Value) Variable {
	return Variable{Name: name, Type: value.Type.Name, Text: format.Text(value), Children: value.ChildCount(), IsIndexed: value.HasElements(), value: value, replay: f.replay}
}

// Reformat writes a variable of the selected frame in another radix.
func (d *Debugger) Reformat(v Variable, radix byte) (Variable, error) {
	err := d.inFocus(func(f focus) error {
		if v.value.Type != nil && f.replay == v.replay {
			v.Text = f.format(radix).Text(v.value)
		}
		return nil
	})
	return v, err
}

// Variables returns the selected frame's arguments and locals, from the innermost block outwards.
func (d *Debugger) Variables() (variables []Variable, err error) {
	err = d.inFocus(func(f focus) error {
		all, err := f.variables()
		format := f.format(0)
		for _, v := range all {
			variables = append(variables, f.variable(format, v.Name, v.Value))
			variables[len(variables)-1].IsArgument = v.IsArgument
		}
		return err
	})
	return variables, err
}

// Children returns some of the members or elements of a variable of the selected frame.
func (d *Debugger) Children(v Variable, first, count int64) (children []Variable, err error) {
	err = d.inFocus(func(f focus) error {
		if f.replay != v.replay {
			return errors.New("the variable is of another frame")
		}
		format := f.format(0)
		for i := first; i < min(first+count, v.value.ChildCount()); i++ {
			name, child := v.value.Child(i)
			children = append(children, f.variable(format, name, child))
		}
		return nil
	})
	return children, err
}

func (d *Debugger) evaluate(expression string, use func(focus, expr.Scope, expr.Value) error) error {
	return d.inFocus(func(f focus) error {
		scope, err := f.scope()
		if err != nil {
			return err
		}
		value := expr.Evaluate(expression, scope)
		if value.Err != nil && !errors.Is(value.Err, expr.ErrOptimisedOut) {
			return value.Err
		}
		return use(f, scope, value)
	})
}

// Evaluate evaluates an expression in the selected frame. The radix is as in expr.Format.
func (d *Debugger) Evaluate(expression string, radix byte) (v Variable, err error) {
	err = d.evaluate(expression, func(f focus, _ expr.Scope, value expr.Value) error {
		v = f.variable(f.format(radix), expression, value)
		return nil
	})
	return v, err
}

// Memory reads from where an expression points, up to size bytes or the first that cannot be read.
func (d *Debugger) Memory(expression string, size int) (address uint64, data []byte, err error) {
	const page = 4096
	if size < 0 || size > MaxMemory {
		return 0, nil, fmt.Errorf("at most %d bytes can be read at once", MaxMemory)
	}
	err = d.evaluate(expression, func(f focus, scope expr.Scope, value expr.Value) error {
		if address, err = value.Start(); f.replay != nil && err == nil {
			size = f.replay.Reach(address, size)
		}
		for err == nil && len(data) < size {
			at := address + uint64(len(data))
			piece := make([]byte, min(size-len(data), int(page-at%page)))
			if err = scope.Read(at, piece); err == nil {
				data = append(data, piece...)
			}
		}
		return err
	})
	return address, data, err
}

// Find returns the file and line of a location: in the program if that is stopped, or else in the target's executable.
func (d *Debugger) Find(target Target, location string) (found symbols.Location, err error) {
	l, err := host.ParseLocation(location)
	if err != nil {
		return found, err
	}
	inKernel := false
	_ = d.visiting().look(func(r *kernel.Replay) error {
		found, inKernel = r.Find(l)
		return nil
	}) // the host may have it
	if paths := target.kernelFiles(d.app).pathsFor(l.File); !inKernel && source.IsKernelFile(l.File) && len(paths) > 0 {
		return symbols.Location{File: paths[0], Line: l.Line}, nil
	} else if inKernel {
		return found, nil
	}
	if err = d.run().do(func(c *host.Controller) error {
		found, err = c.Find(l)
		return err
	}); !errors.Is(err, ErrNotRunning) {
		return found, err
	}
	executable, err := target.findExecutable(d.app.environmentWith(target.Environment))
	if err != nil {
		return found, err
	}
	return l.Find(executable)
}

// MemoryCell writes 1, 2, 4 or 8 bytes in a format: one of expr.Radixes, or f for floating point.
func MemoryCell(data []byte, format byte) string {
	t := &expr.Type{Kind: expr.Integer, Size: int64(len(data)), Signed: true}
	if format == 'x' {
		return fmt.Sprintf("0x%0*x", 2*len(data), api.Numbers(data, len(data))[0])
	} else if format == 'f' && len(data) > 1 {
		t.Kind, format = expr.Float, 0
	}
	return expr.Format{Radix: format}.Text(expr.Held(t, nil, data, nil))
}
