package http

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

// keptBuffer is the most that an idle connection holds on to, to save an allocation for each read.
const keptBuffer = 1024

// The close codes of RFC 6455 section 7.4.1 that a decoder gives.
const protocolError, invalidData, tooBig = 1002, 1007, 1009

// A violation is a peer's breach of the protocol, with the code to close the connection with.
type violation struct {
	code int64
	text string
}

func (v *violation) Error() string { return v.text }

func badFrame(code int64, text string) error {
	return &violation{code, "invalid websocket frame: " + text}
}

// A decoder turns the bytes of one WebSocket connection into messages and control frames.
// Lua feeds it, so that a task waiting for a frame has no Go call on its stack.
type decoder struct {
	limit int
	// strict also refuses what skynet lets pass. fromClient says whether frames must then be masked, or must not.
	strict, fromClient bool
	pending            bytes.Buffer
	// opcode is that of the fragmented message in progress, or opContinue if there is none.
	opcode    byte
	fragments []byte
}

type frameHead struct {
	final, reserved, masked bool
	padded                  bool // a shorter field would hold the size
	opcode                  byte
	length                  int    // of the head itself
	size                    uint64 // of the payload
}

var decoderClass = vm.Class{Name: "websocket.decoder", Methods: vm.Functions{"next": decodeNext}}

// newDecoder(limit, pending, strict, fromClient) returns a decoder for messages of up to limit bytes.
func newDecoder(L *lua.LState) int {
	d := &decoder{limit: checkLimit(L, 1), strict: lua.LVAsBool(vm.Arg(L, 3)), fromClient: lua.LVAsBool(vm.Arg(L, 4))}
	d.pending.WriteString(vm.Opt(L, 2, vm.CheckString, ""))
	return vm.Return(L, decoderClass.New(L, d))
}

// decoder:next(bytes) adds any bytes given. It returns a kind and a payload, nothing if
// it needs more, or false, a reason and a close code if the peer broke the protocol.
func decodeNext(L *lua.LState) int {
	d := vm.CheckObject[*decoder](L, 1, "websocket.decoder")
	d.pending.WriteString(vm.Opt(L, 2, vm.CheckString, ""))
	opcode, payload, err := d.next()
	if d.pending.Len() == 0 && d.pending.Cap() > keptBuffer {
		d.pending = bytes.Buffer{}
	}
	if err == nil && d.strict {
		err = checkPayload(opcode, payload)
	}
	if err != nil {
		broken, _ := errors.AsType[*violation](err)
		return vm.Return(L, lua.LFalse, lua.LString(broken.text), vm.Integer(broken.code))
	}
	if opcode == opContinue {
		return 0
	}
	L.Push(kinds[opcode])
	return 1 + codec.PushBytes(L, payload)
}

// next returns opContinue if no message or control frame is complete.
func (d *decoder) next() (opcode byte, payload []byte, err error) {
	for {
		head, complete := parseFrameHead(d.pending.Bytes())
		if !complete {
			return opContinue, nil, nil
		}
		if err := d.check(head); err != nil {
			return opContinue, nil, err
		}
		if d.pending.Len() < head.length+int(head.size) {
			return opContinue, nil, nil
		}
		whole := d.pending.Next(head.length + int(head.size))
		payload := whole[head.length:]
		if head.masked {
			mask(payload, [keySize]byte(whole[head.length-keySize:]))
		}
		if head.final && head.opcode != opContinue {
			return head.opcode, bytes.Clone(payload), nil
		}
		d.opcode, d.fragments = max(d.opcode, head.opcode), append(d.fragments, payload...)
		if head.final {
			opcode, payload = d.opcode, d.fragments
			d.opcode, d.fragments = opContinue, nil
			return opcode, payload, nil
		}
	}
}

func (d *decoder) check(head frameHead) error {
	isControl, room := head.opcode >= opClose, d.limit
	if !isControl {
		room -= len(d.fragments)
	}
	switch {
	case head.reserved:
		return badFrame(protocolError, "it uses an extension that was not agreed")
	case head.opcode != opContinue && kinds[head.opcode] == nil:
		return badFrame(protocolError, fmt.Sprint("unknown opcode ", head.opcode))
	case head.size > uint64(room) && (!isControl || head.size > maxShortSize):
		return &violation{tooBig, fmt.Sprintf("payload_len is too large: the limit for a message is %d bytes", d.limit)}
	// A close frame may be longer, because skynet sends a reason of any length.
	case isControl && (!head.final || (d.strict || head.opcode != opClose) && head.size > maxShortSize):
		return badFrame(protocolError, "a control frame is fragmented or too long")
	case head.opcode == opContinue && d.opcode == opContinue:
		return badFrame(protocolError, "it continues no message")
	case !isControl && head.opcode != opContinue && d.opcode != opContinue:
		return badFrame(protocolError, "a message begins inside another")
	case d.strict && head.masked != d.fromClient:
		return badFrame(protocolError, "a client must mask its frames, and a server must not")
	case d.strict && head.padded:
		return badFrame(protocolError, "its size is written in more bytes than it needs")
	}
	return nil
}

func checkPayload(opcode byte, payload []byte) error {
	if opcode == opClose && len(payload) > 0 {
		if len(payload) < 2 || !isCloseCode(binary.BigEndian.Uint16(payload)) {
			return badFrame(protocolError, "it closes with a code that may not be sent")
		}
		payload = payload[2:]
	}
	if (opcode == opText || opcode == opClose) && !utf8.Valid(payload) {
		return badFrame(invalidData, "its text is not UTF-8")
	}
	return nil
}

// isCloseCode knows the codes of RFC 6455, and 1012 to 1014, which IANA has added.
func isCloseCode(code uint16) bool {
	return 1000 <= code && code <= 1003 || 1007 <= code && code <= 1014 || 3000 <= code && code <= 4999
}

// parseFrameHead reads a head up to its size. Its length also counts the key, which may be yet to come.
func parseFrameHead(data []byte) (head frameHead, complete bool) {
	if len(data) < 2 {
		return head, false
	}
	head = frameHead{
		final: data[0]&finalBit != 0, reserved: data[0]&reservedBits != 0, opcode: data[0] & opcodeBits,
		masked: data[1]&maskedBit != 0, size: uint64(data[1] & sizeBits), length: 2,
	}
	switch head.size {
	case size16:
		if head.length += 2; len(data) < head.length {
			return head, false
		}
		head.size = uint64(binary.BigEndian.Uint16(data[2:]))
		head.padded = head.size <= maxShortSize
	case size64:
		if head.length += 8; len(data) < head.length {
			return head, false
		}
		head.size = binary.BigEndian.Uint64(data[2:])
		head.padded = head.size <= math.MaxUint16
	}
	if head.masked {
		head.length += keySize
	}
	return head, true
}
