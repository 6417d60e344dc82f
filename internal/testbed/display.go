package testbed

import (
	"bufio"
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// The size of a Display.
const (
	ScreenWidth  = 1280
	ScreenHeight = 720
)

// Display is an X server without a screen.
type Display struct {
	Name   string
	server *exec.Cmd
}

// StartDisplay starts Xvfb on a free display number, with any further arguments.
func StartDisplay(arguments ...string) (*Display, error) {
	server := exec.Command("Xvfb", append([]string{"-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", fmt.Sprintf("%dx%dx24", ScreenWidth, ScreenHeight)}, arguments...)...)
	server.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	numbers, err := server.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := server.Start(); err != nil {
		return nil, err
	}
	number, err := bufio.NewReader(numbers).ReadString('\n')
	return &Display{":" + strings.TrimSpace(number), server}, err
}

// Close stops the server.
func (d *Display) Close() {
	_ = d.server.Process.Signal(syscall.SIGTERM)
	_ = d.server.Wait()
}

// Command returns a command that runs on the display.
func (d *Display) Command(name string, arguments ...string) *exec.Cmd {
	command := exec.Command(name, arguments...)
	command.Env = append(os.Environ(), "DISPLAY="+d.Name, "FYNE_SCALE=1")
	return command
}

// Screenshot returns what the display shows.
func (d *Display) Screenshot() (image.Image, error) {
	data, err := d.Command("import", "-silent", "-window", "root", "png:-").Output()
	if err != nil {
		return nil, err
	}
	return png.Decode(bytes.NewReader(data))
}
