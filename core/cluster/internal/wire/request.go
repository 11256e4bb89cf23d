package wire

import "slices"

// A request's body opens with one of these kinds, and the flags that fit it.
const (
	requestWhole    = 0
	requestHead     = 1
	requestPart     = 2
	requestLastPart = 3
	requestTrace    = 4

	flagSend  = 0x40
	flagNamed = 0x80
)

// Skynet's error answers.
const (
	NameNotFound        = "name not found"
	InvalidName         = "Invalid name"
	InvalidLargeRequest = "Invalid large req"
)

// An Address is a service on another node: a name, or else a handle. The zero Address asks for a name's handle.
type Address struct {
	Handle uint32
	Name   string
}

// A Request is a call, or a send that wants no answer.
type Request struct {
	To Address
	// Session is zero for a send, unless it is large.
	Session uint32
	Send    bool
	Payload string
	Trace   string
	// Refusal is set by the decoder when the request can only get this error answer.
	Refusal string
}

// IsLarge reports whether the request travels in parts, and so needs a session even as a send.
func (r *Request) IsLarge() bool { return len(r.Payload) >= PartSize }

// Request queues r, whose name has at most MaxName bytes.
func (q *Queue) Request(r *Request) {
	if r.Trace != "" {
		q.frame([]byte{requestTrace}, r.Trace[:min(len(r.Trace), PartSize)])
	}
	head := make([]byte, 1, 64)
	if r.To.Name != "" {
		head[0] = flagNamed
		head = append(append(head, byte(len(r.To.Name))), r.To.Name...)
	} else {
		head = le.AppendUint32(head, r.To.Handle)
	}
	head = le.AppendUint32(head, r.Session)
	if !r.IsLarge() {
		q.frame(head, r.Payload)
		return
	}
	if head[0] |= requestHead; r.Send {
		head[0] |= flagSend
	}
	q.frame(le.AppendUint32(head, uint32(len(r.Payload))), "")
	q.parts(le.AppendUint32(append(head[:0], requestPart), r.Session), 0, requestLastPart, r.Payload)
}

// A RequestDecoder turns the frames of one link into requests.
type RequestDecoder struct {
	large assemblies
	trace string
	name  string // the last one, which saves copying it again
}

// NewRequestDecoder returns a decoder that refuses a payload of more than limit bytes.
func NewRequestDecoder(limit int) *RequestDecoder {
	return &RequestDecoder{large: assemblies{limit: limit}}
}

// Decode takes a frame, and reports whether that completed a request in r. After an error the link is of no use.
func (d *RequestDecoder) Decode(body []byte, r *Request) (complete bool, err error) {
	if len(body) == 0 {
		return false, malformed("it is empty")
	}
	kind, rest := body[0], body[1:]
	switch kind {
	case requestWhole, requestWhole | flagNamed:
		if rest, err = d.opening(kind, rest, r); err != nil {
			return false, err
		}
		if len(rest) > d.large.limit {
			return false, tooLarge(uint32(len(rest)), d.large.limit)
		}
		r.Send, r.Payload = r.Session == 0, string(rest)
		return true, nil
	case requestHead, requestHead | flagSend, requestHead | flagNamed, requestHead | flagNamed | flagSend:
		if rest, err = d.opening(kind, rest, r); err != nil {
			return false, err
		}
		if len(rest) != 4 {
			return false, malformed("the head of a large request has %d bytes", len(body))
		}
		r.Send = kind&flagSend != 0
		return false, d.large.begin(r.Session, le.Uint32(rest), *r)
	case requestPart, requestLastPart:
		if len(rest) < 4 {
			return false, malformed("a part has %d bytes", len(body))
		}
		return d.part(le.Uint32(rest), rest[4:], kind == requestLastPart, r)
	case requestTrace:
		d.trace = string(rest)
		return false, nil
	}
	return false, malformed("unknown request type 0x%02x", kind)
}

// opening reads the address and the session, and returns what follows them.
func (d *RequestDecoder) opening(kind byte, rest []byte, r *Request) ([]byte, error) {
	named, addressSize := kind&flagNamed != 0, 4
	if named && len(rest) > 0 {
		addressSize = 1 + int(rest[0])
	}
	if len(rest) < addressSize+4 {
		return nil, malformed("a request of %d bytes ends inside its header", 1+len(rest))
	}
	*r, d.trace = Request{Session: le.Uint32(rest[addressSize:]), Trace: d.trace}, ""
	if !named {
		r.To.Handle = le.Uint32(rest)
		return rest[addressSize+4:], nil
	}
	if name := rest[1:addressSize]; string(name) != d.name {
		d.name = string(name)
	}
	if r.To.Name = d.name; d.name == "" {
		r.Refusal = InvalidName
	}
	return rest[addressSize+4:], nil
}

func (d *RequestDecoder) part(session uint32, part []byte, last bool, r *Request) (bool, error) {
	if d.large.open[session] == nil {
		if last {
			*r = Request{Session: session, Refusal: InvalidName}
			return true, nil
		}
		if err := d.large.begin(session, 0, Request{Session: session, Refusal: InvalidLargeRequest}); err != nil {
			return false, err
		}
	}
	message := d.large.open[session]
	if err := d.large.add(message, part); err != nil || !last {
		return false, err
	}
	payload, whole := d.large.finish(session)
	if *r = message.request; !whole {
		r.Refusal = InvalidLargeRequest
	}
	r.Payload = payload
	return true, nil
}

// A name query and its answer hold one value each in skynet.pack's format, which opens with type | cookie<<3.
const (
	packedShortString = 4 // the cookie is the length
	packedLongString  = 5 | 2<<3
	packedUint8       = 2 | 1<<3
	packedUint16      = 2 | 2<<3
	packedInt32       = 2 | 4<<3
	packedInt64       = 2 | 6<<3
)

// PackName returns the payload that asks for a name of at most MaxName bytes.
func PackName(name string) string {
	if len(name) < 32 {
		return string([]byte{packedShortString | byte(len(name))<<3}) + name
	}
	return string(le.AppendUint16([]byte{packedLongString}, uint16(len(name)))) + name
}

// UnpackName returns the name that a query asks for, or "" if it holds none.
func UnpackName(payload string) string {
	start, length := 1, 0
	switch {
	case len(payload) >= 3 && payload[0] == packedLongString:
		start, length = 3, int(payload[1])|int(payload[2])<<8
	case len(payload) >= 1 && payload[0]&7 == packedShortString:
		length = int(payload[0] >> 3)
	}
	if start+length > len(payload) {
		return ""
	}
	return payload[start : start+length]
}

// PackHandle returns the payload that answers a query.
func PackHandle(handle uint32) string {
	kind, width := byte(packedInt64), 8
	switch {
	case handle < 1<<8:
		kind, width = packedUint8, 1
	case handle < 1<<16:
		kind, width = packedUint16, 2
	case handle < 1<<31:
		kind, width = packedInt32, 4
	}
	return string(slices.Concat([]byte{kind}, le.AppendUint64(nil, uint64(handle))[:width]))
}
