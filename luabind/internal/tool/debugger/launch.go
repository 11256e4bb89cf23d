package debugger

import (
	"bufio"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/go-dap"
)

// A launched program is a luanet process of its own, so nothing that it prints or reads can
// disturb the protocol. It calls the adapter back on loopback, and proves itself with a secret.

const (
	adapterVariable = "LUANET_DEBUG_ADAPTER"
	greetingLimit   = 5 * time.Second
	// endLimit is how long a program has for an orderly stop, once the editor has left.
	endLimit = 5 * time.Second
)

type launchSettings struct {
	Program, Cwd string
	Args, Flags  []string
	Env          map[string]string
	Test         bool
}

type program struct {
	cmd  *exec.Cmd
	done chan struct{}
}

func (settings launchSettings) command() (*exec.Cmd, error) {
	args := slices.Concat(settings.Flags, []string{settings.Program}, settings.Args)
	if settings.Program == "" {
		return nil, errors.New(`set "program" to a script, a skynet config file or a test file`)
	} else if settings.Test || strings.HasSuffix(strings.ToLower(settings.Program), "_test.lua") {
		args = append([]string{"test"}, args...)
	}
	self, err := os.Executable()
	cmd := exec.Command(self, args...)
	cmd.Dir, cmd.WaitDelay = settings.Cwd, time.Second
	cmd.Env = cmd.Environ()
	for name, value := range settings.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd, err
}

func launch(settings launchSettings, editor *outbox) (*program, io.ReadWriteCloser, error) {
	cmd, err := settings.command()
	if err != nil {
		return nil, nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = listener.Close() }()
	secret, stderr := rand.Text(), &stream{editor: editor, category: "stderr"}
	cmd.Env = append(cmd.Env, adapterVariable+"="+listener.Addr().String()+" "+secret)
	cmd.Stdout, cmd.Stderr = &stream{editor: editor, category: "stdout"}, stderr
	if err := cmd.Start(); err != nil {
		return nil, nil, fmt.Errorf("cannot launch %s: %w", settings.Program, err)
	}
	p := &program{cmd, make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the status is in ProcessState
		close(p.done)
		_ = listener.Close()
	}()
	for {
		conn, err := listener.Accept()
		if err != nil {
			p.end()
			return nil, nil, fmt.Errorf("cannot launch %s: %s", settings.Program, strings.TrimSpace(stderr.first))
		} else if knows(conn, secret) {
			return p, conn, nil
		}
		_ = conn.Close()
	}
}

func knows(conn net.Conn, secret string) bool {
	given := make([]byte, len(secret))
	_ = conn.SetReadDeadline(time.Now().Add(greetingLimit))
	_, err := io.ReadFull(conn, given)
	return errors.Join(err, conn.SetReadDeadline(time.Time{})) == nil && subtle.ConstantTimeCompare(given, []byte(secret)) == 1
}

func (p *program) interrupt() {
	if p.cmd.Process.Signal(os.Interrupt) != nil {
		_ = p.cmd.Process.Kill() // Windows has no such signal
	}
}

func (p *program) end() {
	select {
	case <-p.done:
	case <-time.After(endLimit):
		_ = p.cmd.Process.Kill() // it may have just ended
		<-p.done
	}
}

// A stream turns what a program writes into events.
type stream struct {
	editor          *outbox
	category, first string
	// partial is the start of a character that the next write completes.
	partial string
}

func (s *stream) Write(data []byte) (int, error) {
	text := s.partial + string(data)
	whole := len(text)
	for at := max(whole-utf8.UTFMax+1, 0); at < whole; at++ {
		if !utf8.FullRuneInString(text[at:]) {
			whole = at
		}
	}
	if s.partial = text[whole:]; s.first == "" {
		s.first = text
	}
	s.editor.event("output", dap.OutputEventBody{Category: s.category, Output: text[:whole]})
	return len(data), nil
}

// JoinAdapter returns nil unless an adapter has launched this process. Then it waits until the editor has set its breakpoints.
func JoinAdapter() (*Session, error) {
	address, secret, launched := strings.Cut(os.Getenv(adapterVariable), " ")
	if !launched {
		return nil, nil
	}
	_ = os.Unsetenv(adapterVariable) // it is not for this program's children
	conn, err := net.Dial("tcp", address)
	if err == nil {
		_, err = io.WriteString(conn, secret)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach the debug adapter: %w", err)
	}
	s := newSession(conn, "")
	go s.serve(bufio.NewReader(conn))
	select {
	case <-s.configured:
		return s, nil
	case <-s.ctx.Done():
		return nil, errors.New("the editor left before the program began")
	}
}
