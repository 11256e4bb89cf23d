package test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/require"
)

type fields = map[string]any

type dapMessage struct {
	Type, Event, Message string
	Success              bool
	RequestSeq           int `json:"request_seq"`
	Body                 json.RawMessage
}

// An editor drives luanet dap.
type editor struct {
	t        *testing.T
	folder   string
	cmd      *exec.Cmd
	in       io.Writer
	messages chan dapMessage
	unread   []dapMessage
	output   output
	seq      int
	// thread and frames are of the last stop.
	thread int
	frames []dap.StackFrame
}

func openEditor(t *testing.T, folder string) *editor {
	e := &editor{t: t, folder: folder, cmd: exec.Command(binary, "dap"), messages: make(chan dapMessage, 1000)}
	e.cmd.Dir, e.cmd.Stderr = folder, os.Stderr
	in, err := e.cmd.StdinPipe()
	require.NoError(t, err)
	out, err := e.cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, e.cmd.Start())
	t.Cleanup(func() {
		_ = in.Close()
		_ = e.cmd.Wait() // a test may have killed it
		require.NotContains(t, e.output.String(), "DATA RACE")
	})
	go func() {
		defer close(e.messages)
		for from := bufio.NewReader(out); ; {
			var message dapMessage
			var body dap.OutputEventBody
			if text, err := dap.ReadBaseMessage(from); err != nil || json.Unmarshal(text, &message) != nil {
				return
			} else if message.Event == "output" && json.Unmarshal(message.Body, &body) == nil {
				_, _ = io.WriteString(&e.output, body.Output)
			} else {
				e.messages <- message
			}
		}
	}()
	e.in = in
	e.ask("initialize", fields{"adapterID": "luanet"}, nil)
	return e
}

func (e *editor) next(what string, wanted func(dapMessage) bool) dapMessage {
	e.t.Helper()
	for deadline := time.After(patience); ; {
		if at := slices.IndexFunc(e.unread, wanted); at >= 0 {
			found := e.unread[at]
			e.unread = slices.Delete(e.unread, at, at+1)
			return found
		}
		select {
		case message, open := <-e.messages:
			require.True(e.t, open && (message.Event != "terminated" || wanted(message)), "it ended before %s\n%s", what, e.output.String())
			e.unread = append(e.unread, message)
		case <-deadline:
			require.FailNow(e.t, "there was no "+what, e.output.String())
		}
	}
}

func (e *editor) try(command string, arguments fields) dapMessage {
	e.t.Helper()
	e.seq++
	text, err := json.Marshal(fields{"type": "request", "seq": e.seq, "command": command, "arguments": arguments})
	require.NoError(e.t, err)
	require.NoError(e.t, dap.WriteBaseMessage(e.in, text))
	return e.next("answer to "+command, func(m dapMessage) bool { return m.RequestSeq == e.seq })
}

func (e *editor) ask(command string, arguments fields, body any) {
	e.t.Helper()
	response := e.try(command, arguments)
	require.True(e.t, response.Success, "%s: %s", command, response.Message)
	if body != nil {
		require.NoError(e.t, json.Unmarshal(response.Body, body))
	}
}

func (e *editor) event(name string) json.RawMessage {
	e.t.Helper()
	return e.next("event "+name, func(m dapMessage) bool { return m.Event == name }).Body
}

func (e *editor) begin(command string, arguments fields, filters ...string) {
	e.t.Helper()
	e.ask(command, arguments, nil)
	e.event("initialized")
	e.ask("setExceptionBreakpoints", fields{"filters": filters}, nil)
}

func (e *editor) breakAt(file string, breakpoints ...dap.SourceBreakpoint) []dap.Breakpoint {
	e.t.Helper()
	var body dap.SetBreakpointsResponseBody
	e.ask("setBreakpoints", fields{"source": dap.Source{Path: filepath.Join(e.folder, file)}, "breakpoints": breakpoints}, &body)
	return body.Breakpoints
}

// stopped waits for a stop, and describes it as "reason file:line text".
func (e *editor) stopped() string {
	e.t.Helper()
	var event dap.StoppedEventBody
	var stack dap.StackTraceResponseBody
	require.NoError(e.t, json.Unmarshal(e.event("stopped"), &event))
	e.ask("stackTrace", fields{"threadId": event.ThreadId}, &stack)
	e.thread, e.frames = event.ThreadId, stack.StackFrames
	file := strings.TrimPrefix(e.frames[0].Source.Path, e.folder+string(filepath.Separator))
	return strings.TrimSpace(fmt.Sprintf("%s %s:%d %s", event.Reason, file, e.frames[0].Line, event.Text))
}

func (e *editor) resume() { e.ask("continue", fields{"threadId": e.thread}, nil) }

func (e *editor) step(command string) string {
	e.t.Helper()
	e.ask(command, fields{"threadId": e.thread}, nil)
	return e.stopped()
}

// evaluate returns the result or the error.
func (e *editor) evaluate(level int, code string) string {
	e.t.Helper()
	var body dap.EvaluateResponseBody
	response := e.try("evaluate", fields{"frameId": e.frames[level].Id, "expression": code})
	require.NoError(e.t, json.Unmarshal(response.Body, &body))
	return body.Result + response.Message
}

// open follows names from the scopes of the newest frame, and returns the reference and the values there.
func (e *editor) open(path ...string) (reference int, values map[string]string) {
	e.t.Helper()
	var scopes dap.ScopesResponseBody
	e.ask("scopes", fields{"frameId": e.frames[0].Id}, &scopes)
	references := map[string]int{}
	for _, scope := range scopes.Scopes {
		references[scope.Name] = scope.VariablesReference
	}
	for _, name := range path {
		var body dap.VariablesResponseBody
		reference, values = references[name], map[string]string{}
		e.ask("variables", fields{"variablesReference": reference}, &body)
		for _, variable := range body.Variables {
			references[variable.Name], values[variable.Name] = variable.VariablesReference, variable.Value
		}
	}
	return reference, values
}

func (e *editor) exitStatus() int {
	e.t.Helper()
	var body dap.ExitedEventBody
	require.NoError(e.t, json.Unmarshal(e.event("exited"), &body))
	e.event("terminated")
	require.Empty(e.t, e.unread, "a stop that nobody asked for")
	return body.ExitCode
}
