package wire

// An answer's body is a session, one of these kinds, and the rest.
const (
	answerError = iota
	answerWhole
	answerHead
	answerPart
	answerLastPart

	answerKindAt = 4
)

// An Answer ends a call.
type Answer struct {
	Session uint32
	// Failed makes Payload the text of an error.
	Failed  bool
	Payload string
}

// Answer queues a.
func (q *Queue) Answer(a Answer) {
	head := le.AppendUint32(make([]byte, 0, 16), a.Session)
	switch {
	case a.Failed:
		q.frame(append(head, answerError), a.Payload[:min(len(a.Payload), PartSize)])
	case len(a.Payload) <= PartSize:
		q.frame(append(head, answerWhole), a.Payload)
	default:
		q.frame(le.AppendUint32(append(head, answerHead), uint32(len(a.Payload))), "")
		q.parts(append(head, answerPart), answerKindAt, answerLastPart, a.Payload)
	}
}

// An AnswerDecoder turns the frames of one link into answers.
type AnswerDecoder struct{ large assemblies }

// NewAnswerDecoder returns a decoder that refuses a payload of more than limit bytes.
func NewAnswerDecoder(limit int) *AnswerDecoder { return &AnswerDecoder{assemblies{limit: limit}} }

// Decode takes a frame, and reports whether that completed an answer in a. After an error the link is of no use.
func (d *AnswerDecoder) Decode(body []byte, a *Answer) (complete bool, err error) {
	if len(body) <= answerKindAt {
		return false, malformed("an answer has %d bytes", len(body))
	}
	session, kind, rest := le.Uint32(body), body[answerKindAt], body[answerKindAt+1:]
	switch kind {
	case answerError, answerWhole:
		if kind == answerWhole && len(rest) > d.large.limit {
			return false, tooLarge(uint32(len(rest)), d.large.limit)
		}
		*a = Answer{session, kind == answerError, string(rest)}
		return true, nil
	case answerHead:
		if len(rest) != 4 {
			return false, malformed("the head of a large answer has %d bytes", len(body))
		}
		return false, d.large.begin(session, le.Uint32(rest), Request{})
	case answerPart, answerLastPart:
		message := d.large.open[session]
		if message == nil {
			return false, malformed("session %d has a part and no head", session)
		}
		if err := d.large.add(message, rest); err != nil || kind == answerPart {
			return false, err
		}
		payload, whole := d.large.finish(session)
		if !whole {
			return false, malformed("the parts of session %d miss their total", session)
		}
		*a = Answer{Session: session, Payload: payload}
		return true, nil
	}
	return false, malformed("unknown answer type 0x%02x", kind)
}
