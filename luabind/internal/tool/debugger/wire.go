package debugger

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"github.com/google/go-dap"
)

type object = map[string]any

// A request keeps its text, so that it can be passed on.
type request struct {
	Seq       int
	Command   string
	Arguments json.RawMessage
	text      []byte
}

func (r *request) decode(arguments any) error {
	if len(r.Arguments) == 0 {
		return nil
	} else if err := json.Unmarshal(r.Arguments, arguments); err != nil {
		return fmt.Errorf("cannot read the arguments of %s: %w", r.Command, err)
	}
	return nil
}

func readRequest(from *bufio.Reader) (*request, error) {
	text, err := dap.ReadBaseMessage(from)
	if err != nil {
		return nil, err
	}
	r := &request{text: text}
	return r, json.Unmarshal(text, r)
}

// An outbox numbers and writes the messages to an editor. Any goroutine may use it.
type outbox struct {
	mu  sync.Mutex
	to  io.Writer
	seq int
}

func (o *outbox) send(message object) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.seq++
	message["seq"] = o.seq
	if text, err := json.Marshal(message); err == nil {
		_ = dap.WriteBaseMessage(o.to, text) // the reader of requests finds that the editor is gone
	}
}

func (o *outbox) reply(r *request, body any, err error) {
	response := object{"type": "response", "request_seq": r.Seq, "command": r.Command, "success": err == nil}
	if err != nil {
		response["message"] = err.Error()
		// As a variable, the text may have braces.
		response["body"] = dap.ErrorResponseBody{Error: &dap.ErrorMessage{
			Id: 1, Format: "{_text}", Variables: map[string]string{"_text": err.Error()}, ShowUser: r.Command == "launch" || r.Command == "attach",
		}}
	} else if body != nil {
		response["body"] = body
	}
	o.send(response)
}

func (o *outbox) event(name string, body any) {
	event := object{"type": "event", "event": name}
	if body != nil {
		event["body"] = body
	}
	o.send(event)
}

func (o *outbox) say(format string, args ...any) {
	o.event("output", dap.OutputEventBody{Category: "console", Output: fmt.Sprintf(format, args...) + "\n"})
}
