package wire

// A harbor link carries these kinds of frame both ways, and only between luanet nodes.
const (
	harborHello   = 'H' // version:1 from:1 life:8 peer's life:8
	harborMessage = 'M' // to:4 source:4 session:4 type:1 total:4 bytes
	harborMore    = 'C' // more bytes of the last message
	harborPing    = 'P'
	harborPong    = 'Q'

	harborVersion     = 1
	helloSize         = 19
	harborMessageHead = 18
)

// A Hello opens a harbor link, and another accepts it. A life tells one run of a node from the next.
type Hello struct {
	From           uint8
	Life, PeerLife uint64
}

// Frame returns the hello as it is written.
func (h Hello) Frame() []byte {
	var q Queue
	q.frame(le.AppendUint64(le.AppendUint64([]byte{harborHello, harborVersion, h.From}, h.Life), h.PeerLife), "")
	return q.Take(nil)
}

// ReadHello reads the first frame of a harbor link.
func ReadHello(r *Reader) (Hello, error) {
	body, err := r.Next()
	if err != nil {
		return Hello{}, err
	}
	if len(body) != helloSize || body[0] != harborHello || body[1] != harborVersion {
		return Hello{}, malformed("it is not the greeting of a harbor link of version %d", harborVersion)
	}
	return Hello{body[2], le.Uint64(body[3:]), le.Uint64(body[11:])}, nil
}

// An Envelope is a message between the services of two harbors.
type Envelope struct {
	To, Source uint32
	Session    int32
	Type       uint8
	Payload    string
}

// Envelope queues e.
func (q *Queue) Envelope(e *Envelope) {
	head := append(make([]byte, 0, harborMessageHead), harborMessage)
	head = le.AppendUint32(le.AppendUint32(le.AppendUint32(head, e.To), e.Source), uint32(e.Session))
	head = le.AppendUint32(append(head, e.Type), uint32(len(e.Payload)))
	first := min(len(e.Payload), PartSize)
	if q.frame(head, e.Payload[:first]); first < len(e.Payload) {
		q.parts([]byte{harborMore}, 0, harborMore, e.Payload[first:])
	}
}

// Ping queues a request for a sign of life.
func (q *Queue) Ping() { q.frame([]byte{harborPing}, "") }

// Pong queues a sign of life.
func (q *Queue) Pong() { q.frame([]byte{harborPong}, "") }

// An Arrival is what a frame on a harbor link amounts to.
type Arrival int

// The arrivals.
const (
	ArrivedNothing Arrival = iota
	ArrivedEnvelope
	ArrivedPing
)

// An EnvelopeDecoder turns the frames of one harbor link into envelopes.
type EnvelopeDecoder struct {
	large assemblies // one at most, under session 0
	begun Envelope
}

// NewEnvelopeDecoder returns a decoder that refuses a payload of more than limit bytes.
func NewEnvelopeDecoder(limit int) *EnvelopeDecoder {
	return &EnvelopeDecoder{large: assemblies{limit: limit}}
}

// Decode takes a frame, and fills e if that completes an envelope. After an error the link is of no use.
func (d *EnvelopeDecoder) Decode(body []byte, e *Envelope) (Arrival, error) {
	unfinished := len(d.large.open) > 0
	switch {
	case len(body) == 0:
		return ArrivedNothing, malformed("it is empty")
	case body[0] == harborPing:
		return ArrivedPing, nil
	case body[0] == harborPong:
		return ArrivedNothing, nil
	case body[0] == harborMore && unfinished:
		return d.more(body[1:], e)
	case body[0] != harborMessage || len(body) < harborMessageHead || unfinished:
		return ArrivedNothing, malformed("a harbor frame of type 0x%02x and %d bytes is out of place", body[0], len(body))
	}
	*e = Envelope{To: le.Uint32(body[1:]), Source: le.Uint32(body[5:]), Session: int32(le.Uint32(body[9:])), Type: body[13]}
	total, first := le.Uint32(body[14:]), body[harborMessageHead:]
	if total == uint32(len(first)) && len(first) <= d.large.limit {
		e.Payload = string(first)
		return ArrivedEnvelope, nil
	}
	if err := d.large.begin(0, total, Request{}); err != nil {
		return ArrivedNothing, err
	}
	d.begun = *e
	return d.more(first, e)
}

func (d *EnvelopeDecoder) more(part []byte, e *Envelope) (Arrival, error) {
	message := d.large.open[0]
	if err := d.large.add(message, part); err != nil || message.missing > 0 {
		return ArrivedNothing, err
	}
	payload, whole := d.large.finish(0)
	if !whole {
		return ArrivedNothing, malformed("the parts of a message overrun their total")
	}
	*e = d.begun
	e.Payload = payload
	return ArrivedEnvelope, nil
}
