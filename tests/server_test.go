package tests

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/kballard/go-shellquote"

	"clscope/profiler/trace"
	"clscope/session"
)

// sshServer is an sshd on loopback with keys, configuration and home of its own. Its host is named gpu.
type sshServer struct {
	home string
	// env makes clscope use it. This machine then has no driver, so a run that stayed here would fail.
	env environment
}

func startSSHServer(t *testing.T) sshServer {
	t.Helper()
	home := t.TempDir()
	in := func(name string) string { return filepath.Join(home, name) }
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := listener.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	must(t, listener.Close())
	for _, key := range []string{"host_key", "user_key"} {
		succeeds(t, nil, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", in(key))
	}
	hostKey, err := os.ReadFile(in("host_key.pub"))
	must(t, err)
	write(t, in("known_hosts"), "gpu "+string(hostKey), 0o600)
	write(t, in(".bashrc"), "printf 'Welcome, with no line end'\n", 0o600)
	write(t, in("ssh_config"), fmt.Sprintf("HostName 127.0.0.1\nPort %s\nHostKeyAlias gpu\nIdentityFile %s\nIdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile %s\n"+
		"BatchMode yes\nKexAlgorithms curve25519-sha256\nHost stranger\nUser no-such-user\n", port, in("user_key"), in("known_hosts")), 0o600)
	write(t, in("sshd_config"), fmt.Sprintf("ListenAddress %s\nHostKey %s\nAuthorizedKeysFile %s\nPidFile none\nStrictModes no\nPermitUserRC no\nAuthenticationMethods publickey\nLogLevel ERROR\n"+
		"SetEnv HOME=%s OCL_ICD_VENDORS=pocl.icd POCL_CACHE_DIR=%s\n", address, in("host_key"), in("user_key.pub"), home, filepath.Join(os.Getenv("XDG_CACHE_HOME"), "pocl")), 0o600)
	if os.Geteuid() == 0 {
		must(t, os.MkdirAll("/run/sshd", 0o755)) // root's sshd confines itself to this empty folder
	}
	sshd := command(t, nil, "/usr/sbin/sshd", "-D", "-e", "-f", in("sshd_config"))
	sshd.Stderr = t.Output()
	must(t, sshd.Start())
	t.Cleanup(func() { _ = sshd.Wait() })
	ssh := []string{"ssh", "-F", in("ssh_config")}
	eventually(t, "sshd", func() bool { return run(t, nil, append(ssh, "gpu", "true")...).Code == 0 })
	notingPID := append([]string{"sh", "-c", `echo $$ >"$0" && exec "$@"`, in("ssh.pid")}, ssh...)
	return sshServer{home, vendors(t, nil).with("CLSCOPE_SSH=" + shellquote.Join(notingPID...))}
}

func (s sshServer) dropConnection(t *testing.T) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(s.home, "ssh.pid"))
	must(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(t, err)
	must(t, syscall.Kill(pid, syscall.SIGKILL))
}

func (s sshServer) sessions(t *testing.T) []session.Dir {
	t.Helper()
	dirs, err := session.List(filepath.Join(s.home, ".local", "state", "clscope", "served"))
	must(t, err)
	return dirs
}

func (s sshServer) awaitNoSessions(t *testing.T) {
	t.Helper()
	eventually(t, "the server to remove its sessions", func() bool { return len(s.sessions(t)) == 0 })
}

var onGPU = []string{"--host", "gpu"}

func TestProfileOnAServer(t *testing.T) {
	s := startSSHServer(t)

	t.Run("the session is that of a run here", func(t *testing.T) {
		words := []string{program(t, "endings"), "many", "400000"}
		here, there := profile(t, pocl, words...), profileWith(t, s.env, onGPU, words...)
		equal(t, "exit", there.Code, 0)
		equal(t, "calls", fmt.Sprint(there.counts()), fmt.Sprint(here.counts()))
		equal(t, "notices", there.notices(), here.notices())
		copied := index(t, there.dir)
		source, err := there.dir.Text(copied.Programs[0].Source)
		must(t, err)
		contains(t, source, "kernel void bump")
		equal(t, "whole", copied.IsWhole(), true)
	})

	t.Run("arguments and paths stay text", func(t *testing.T) {
		odd := []string{"two words", "", "$(touch made)", "`touch made`; touch made", `'"\`, "line\nbreak", "*", "~", "-oProxyCommand=x", "é\xff"}
		folder := "it's $(touch made) here"
		must(t, os.MkdirAll(filepath.Join(s.home, folder, "a;b"), 0o755))
		write(t, filepath.Join(s.home, folder, "say $x"), "#!/bin/sh\nprintf '<%s>' \"$PWD\" \"$V\" \"$@\"; echo oops >&2; exit 3\n", 0o755)
		p := profileWith(t, s.env, append([]string{"--host-folder", folder, "-w", "a;b", "-e", "V=$HOME 'x'"}, onGPU...), append([]string{"./say $x"}, odd...)...)
		equal(t, "output", p.Stdout, "<"+strings.Join(append([]string{filepath.Join(s.home, folder, "a;b"), "$HOME 'x'"}, odd...), "><")+">")
		equal(t, "exit", p.Code, 3)
		contains(t, p.Stderr, "oops\n")
	})

	t.Run("input, pauses and signals reach the program", func(t *testing.T) {
		r := start(t, s.env, onGPU, program(t, "endings"), "rounds")
		r.expect(t, "ready")
		r.round(t)
		succeeds(t, nil, clscope, "pause", string(r.dir))
		r.round(t)
		succeeds(t, nil, clscope, "resume", string(r.dir))
		r.round(t)
		must(t, r.Process.Signal(syscall.SIGINT))
		equal(t, "exit", r.wait(), 130)
		equal(t, "dispatches", readReport(t, r.dir).kernel("bump").Timed, 20)
	})

	t.Run("a crash report comes back", func(t *testing.T) {
		p := profileWith(t, s.env, onGPU, program(t, "endings"), "wait_and_die", "finish", "abort")
		equal(t, "exit", p.Code, 134)
		if p.Crash == nil || !slices.ContainsFunc(p.Crash.Frames, func(f session.Frame) bool { return f.Function == "main" }) {
			t.Errorf("got %+v", p.Crash)
		}
	})

	t.Run("failures name their cause", func(t *testing.T) {
		failing := write(t, filepath.Join(t.TempDir(), "p.clscope"), "executable = 'true'\nhost = 'gpu'\nbuild_command = 'echo no rule; exit 2'\n", 0o644)
		for want, words := range map[string][]string{
			"On gpu: The program /no/such does not exist": {"--host", "gpu", "--", "/no/such"},
			"On gpu: The folder /no/such":                 {"--host", "gpu", "--host-folder", "/no/such", "--", "true"},
			"Permission denied (publickey)":               {"--host", "stranger", "--", "true"},
			"cannot name an SSH host":                     {"--host", "-oProxyCommand=true", "--", "true"},
			"no rule\n":                                   {failing},
		} {
			dir := newSession(t)
			result := run(t, s.env, append([]string{clscope, "profile", "-o", string(dir)}, words...)...)
			if contains(t, result.Stderr, want); result.Code < 125 || dir.IsSession() {
				t.Errorf("%s: exit %d, session left: %v", want, result.Code, dir.IsSession())
			}
		}
	})
	s.awaitNoSessions(t)
}

func TestCheckOnAServerLeavesCapturesToDebugHere(t *testing.T) {
	s := startSSHServer(t)
	words := smallKernel(t, "out[i] = in[i + 1] & 0;")
	checked := check(t, s.env.with("CLSCOPE_CLANG=/no/clang"), append(slices.Clone(onGPU), words...)...).expect(t, 1, "map[match:1]")
	contains(t, checked.Stderr, ":3: error: read of 4 bytes at in[64]", "out[i] = in[i + 1] & 0;", "clscope lines")
	s.awaitNoSessions(t)
	must(t, os.Remove(words[3]))
	contains(t, succeeds(t, s.env, clscope, "debug", "--batch", "-ex", "run", "-ex", "workitem 5", "-ex", "next", "-ex", "print i", checked.dir.Path(checked.Findings[0].Capture)), "i = 5")
}

func TestDroppedConnectionLosesNothing(t *testing.T) {
	s := startSSHServer(t)
	goOn := filepath.Join(t.TempDir(), "go-on")
	r := start(t, s.env, onGPU, "sh", "-c", `{ cat; until [ -e "$1" ]; do sleep 0.05; done; echo; echo; } | "$0" rounds`, program(t, "endings"), goOn)
	r.expect(t, "ready")
	r.round(t)
	eventually(t, "the first round, while the program runs", func() bool { return readReport(t, r.dir).kernel("bump").Timed == 10 })
	s.dropConnection(t)
	equal(t, "exit", r.wait(), 125)
	partial := readReport(t, r.dir)
	equal(t, "dispatches before the drop", partial.kernel("bump").Timed, 10)
	contains(t, partial.notices(), "The connection to gpu was lost", "clscope fetch", string(s.sessions(t)[0]))
	equal(t, "damaged", index(t, r.dir).IsDamaged(), false)

	write(t, goOn, "", 0o644)
	contains(t, run(t, s.env, clscope, "fetch", string(r.dir)).Stderr, "exited with code 0")
	whole := readReport(t, r.dir)
	equal(t, "dispatches in all", whole.kernel("bump").Timed, 30)
	equal(t, "notices", whole.notices(), "[]")
	output, err := os.ReadFile(r.dir.Path(session.OutputFile))
	must(t, err)
	equal(t, "output", string(output), "ready\ndone\ndone\ndone\nresult 30\n")
	s.awaitNoSessions(t)
	contains(t, run(t, s.env, clscope, "fetch", string(r.dir)).Stderr, "No part of")
}

func TestRunWhoseServerWasNeverHeardCanBeFetched(t *testing.T) {
	s, dir := startSSHServer(t), newSession(t)
	deaf := shellquote.Join("bash", "-c", `exec "$@" > >(sed -u "/clscope.*ready/q"; sleep 1; exec cat >/dev/null)`, "bash", "ssh", "-F", filepath.Join(s.home, "ssh_config"))
	lost := run(t, s.env.with("CLSCOPE_SSH="+deaf), clscope, "profile", "--host", "gpu", "-o", string(dir), "--", "sh", "-c", `echo | "$0" rounds`, program(t, "endings"))
	equal(t, "exit", lost.Code, 125)
	contains(t, lost.Stderr, "clscope fetch")
	contains(t, run(t, s.env, clscope, "fetch", string(dir)).Stderr, "exited with code 0")
	equal(t, "dispatches", readReport(t, dir).kernel("bump").Timed, 10)
}

func TestSessionFromAServerIsReadWhileItComes(t *testing.T) {
	s := startSSHServer(t)
	r := start(t, s.env, onGPU, program(t, "endings"), "rounds")
	r.expect(t, "ready")
	r.round(t)
	eventually(t, "the manifest", func() bool { return readReport(t, r.dir).kernel("bump").Calls > 0 })
	live := index(t, r.dir)
	const rounds = 1000
	_, err := io.WriteString(r.input, strings.Repeat("\n", rounds-1))
	must(t, err)
	must(t, r.input.Close())
	for !live.Complete {
		must(t, live.Refresh(t.Context(), nil))
	}
	equal(t, "exit", r.wait(), 0)
	equal(t, "notices", fmt.Sprint(live.Notices()), "[]")
	equal(t, "timed commands", live.Totals.Commands[trace.Timed], index(t, r.dir).Totals.Commands[trace.Timed])
	equal(t, "dispatches", readReport(t, r.dir).kernel("bump").Timed, 10*rounds)
}

func TestWindowProfilesOnTheProjectsHost(t *testing.T) {
	s, dir := startSSHServer(t), t.TempDir()
	project := write(t, filepath.Join(dir, "p.clscope"), fmt.Sprintf("executable = %q\narguments = ['many', '10']\nhost = 'gpu'\n", program(t, "endings")), 0o644)
	w := openWindow(t, s.env, project)
	w.keys("ctrl+r")
	w.awaitLog("the program ended")
	w.awaitLog("painted the timeline")
	equal(t, "dispatches", readReport(t, onlySession(t, filepath.Join(dir, "p.sessions"))).kernel("bump").Timed, 2)
}
