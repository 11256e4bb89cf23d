package stdlib

import (
	"context"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// A child is a shell command. It is reaped when it ends, whether or not Lua waits for it.
type child struct {
	command *exec.Cmd
	ended   chan struct{}
}

// newCommand gives the command the node's standard streams.
func (o *Options) newCommand(line string) *exec.Cmd {
	inherit := func(target io.Writer) io.Writer {
		if handle, ok := target.(*os.File); ok {
			return handle
		}
		return o.shared(target)
	}
	command := shellCommand(line)
	if handle, ok := o.Stdin.(*os.File); ok {
		command.Stdin = handle
	}
	command.Stdout, command.Stderr = inherit(o.Stdout), inherit(o.Stderr)
	command.WaitDelay = time.Second // for output that a background job keeps open
	return command
}

func startChild(command *exec.Cmd) (*child, error) {
	if err := command.Start(); err != nil {
		return nil, err
	}
	c := &child{command, make(chan struct{})}
	go func() {
		_ = command.Wait() // ProcessState has the outcome
		close(c.ended)
	}()
	return c, nil
}

func (c *child) kill() { _ = c.command.Process.Kill() } // it may have ended already

// pushExit waits for the child, and returns what os.execute does.
func (c *child) pushExit(L *lua.LState) int {
	vm.Blocking(L, func(ctx context.Context) {
		select {
		case <-c.ended:
		case <-ctx.Done():
			c.kill()
			<-c.ended
		}
	})
	outcome := c.command.ProcessState
	if outcome == nil {
		return pushError(L, "", syscall.ECHILD)
	}
	if status := outcome.Sys().(syscall.WaitStatus); status.Signaled() {
		return pushFailure(L, "signal") + pushCount(L, int(status.Signal()))
	}
	if outcome.Success() {
		return vm.Return(L, lua.LTrue, lua.LString("exit"), vm.Integer(0))
	}
	return pushFailure(L, "exit") + pushCount(L, outcome.ExitCode())
}

func osExecute(L *lua.LState) int {
	if vm.Arg(L, 1) == lua.LNil {
		_, err := exec.LookPath(shellCommand("").Path)
		return push(L, lua.LBool(err == nil))
	}
	c, err := startChild(stateOf(L).options.newCommand(vm.CheckString(L, 1)))
	if err != nil {
		return pushError(L, "", err)
	}
	return c.pushExit(L)
}

func ioPopen(L *lua.LState) int {
	line, mode := vm.CheckString(L, 1), optString(L, 2, "r")
	if mode != "r" && mode != "w" {
		vm.ArgError(L, 2, "invalid mode")
	}
	ours, theirs, err := os.Pipe()
	if err != nil {
		return pushError(L, line, err)
	}
	command := stateOf(L).options.newCommand(line)
	if mode == "r" {
		command.Stdout = theirs
	} else {
		ours, theirs = theirs, ours
		command.Stdin = theirs
	}
	c, err := startChild(command)
	_ = theirs.Close()
	if err != nil {
		_ = ours.Close()
		return pushError(L, line, err)
	}
	return push(L, wrapFile(L, &file{handle: ours, child: c, slow: true, readable: mode == "r", writable: mode == "w"}))
}
