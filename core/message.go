package core

import "fmt"

// A Handle is the address of a service: the node's harbor id in the top 8 bits,
// and a counter in the rest. Zero is no service.
type Handle uint32

const (
	harborShift = 24
	counterMask = 1<<harborShift - 1
)

// Harbor returns the id of the node that the handle belongs to.
func (h Handle) Harbor() uint8 { return uint8(h >> harborShift) }

func (h Handle) String() string { return fmt.Sprintf(":%08x", uint32(h)) }

// Type is a message's protocol. Programs may use any number not listed here.
type Type uint8

// The protocols that skynet defines.
const (
	TypeText Type = iota
	TypeResponse
	TypeMulticast
	TypeClient
	TypeSystem
	TypeHarbor
	TypeSocket
	TypeError
	TypeQueue
	TypeDebug
	TypeLua
	TypeSnax
	TypeTrace
)

// bypassesLimit is true for messages that the node itself depends on.
func (t Type) bypassesLimit() bool {
	return t == TypeResponse || t == TypeError || t == TypeSystem || t == TypeSocket || t == TypeDebug || t == TypeTrace
}

const typeShift = 56

// A Message is what a mailbox holds.
type Message struct {
	Source Handle
	// Session pairs a reply with its request. Zero asks for no reply.
	Session int32
	// Payload belongs to the receiver once the message is sent. Bytes travel as a string.
	Payload any
	// sizeWord has the type in its top 8 bits, then the mark, and the payload's size in the rest.
	sizeWord uint64
}

// NewMessage returns a message whose payload stands for size bytes.
func NewMessage(source Handle, kind Type, session int32, payload any, size int) Message {
	return Message{source, session, payload, uint64(kind)<<typeShift | uint64(size)}
}

// Type returns the message's protocol.
func (m *Message) Type() Type { return Type(m.sizeWord >> typeShift) }

// Size returns the payload's size in bytes.
func (m *Message) Size() int { return int(m.sizeWord & (markBit - 1)) }

// IsRequest reports whether the sender waits for a reply. A gate puts a socket
// id in the session of a client message, so those do not count.
func (m *Message) IsRequest() bool {
	kind := m.Type()
	return m.Session != 0 && m.Source != 0 && kind != TypeResponse && kind != TypeError && kind != TypeClient
}

// A Failure is the payload of a TypeError message: why a call has no reply.
type Failure struct {
	// Reason completes a sentence about the callee, such as "exited before it replied".
	Reason string
	// Callee names the service that failed, when that is known.
	Callee    string
	Traceback string
	// Unsent is true if the request is known never to have left this node.
	Unsent bool
}
