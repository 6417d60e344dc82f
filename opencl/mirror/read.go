package mirror

import (
	"context"
	"errors"
	"time"

	"clscope/opencl/agent"
	"clscope/opencl/capture"
)

// Contents is a buffer or an image as the device has it. Data begins at byte Start of Size.
type Contents struct {
	Data        []byte
	Start, Size uint64
	Image       *capture.Image
}

// reading is a request that waits for the agent's conversation.
type reading struct {
	handle, offset, limit uint64
	// begun gets the number of bytes that the driver has to copy.
	begun chan uint64
	done  chan error
	Contents
}

// Read has the agent of a process copy an object, from an offset on and up to a limit; an image whole. The threads of
// the agent and the driver must be running. Commands that have not ended are not waited for.
// Patience gives the time for a number of bytes, after which the error is context.DeadlineExceeded.
func (m *Mirror) Read(pid int, handle, offset, limit uint64, patience func(size uint64) time.Duration) (Contents, error) {
	known, _ := m.processes.Load(pid)
	p, found := known.(*process)
	if !found || m.Client == nil {
		return Contents{}, errors.New("the objects of this process are not followed, which needs clang")
	}
	r := &reading{handle: handle, offset: offset, limit: limit, begun: make(chan uint64, 1), done: make(chan error, 1)}
	m.reading.Lock()
	defer m.reading.Unlock()
	select {
	case <-p.readings: // one that the agent never took up
	default:
	}
	p.readings <- r
	if err := p.agent.Ask(); err != nil {
		return Contents{}, err
	}
	for timeout := time.After(patience(0)); ; {
		select {
		case size := <-r.begun:
			timeout = time.After(patience(size))
		case err := <-r.done:
			return r.Contents, err
		case <-timeout:
			return Contents{}, context.DeadlineExceeded
		}
	}
}

func (p *process) hearAskedFor(c *agent.Call) {
	select {
	case r := <-p.readings:
		r.done <- p.read(c, r)
	default:
	}
}

func (p *process) read(c *agent.Call, r *reading) (err error) {
	p.mu.Lock()
	known := p.objects[r.handle]
	var o object
	if known != nil {
		o = *known
	}
	p.mu.Unlock()
	if known == nil {
		return errors.New("the program has released it")
	} else if o.unusable != nil {
		return errors.New("it " + o.unusable.Error())
	}
	if r.Size, r.Image = o.size, o.image; o.image == nil {
		r.Start = min(r.offset, o.size)
		o.copy.Size = r.Start + min(r.limit, o.size-r.Start)
	}
	if o.copy.Size > agent.MaxAnswer {
		return errors.New("only the first 1 GiB of an object of the program's can be read")
	}
	r.begun <- o.copy.Size
	data, err := c.Contents(o.context, o.copy)
	if err == nil && uint64(len(data)) != o.copy.Size {
		return errors.New("the driver refused to copy it")
	} else if err == nil {
		r.Data = data[r.Start:]
	}
	return err
}
