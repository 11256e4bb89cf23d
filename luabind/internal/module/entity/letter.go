package entity

import (
	"encoding/binary"
	"errors"
	"time"

	"luanet/core"
)

// letterFormat is the first byte of a letter between two nodes.
const letterFormat = 1

type purpose uint8

const (
	toCall purpose = iota
	toSend
	toAsk // whether the entity is running
)

// A letter is a message that no shard has admitted yet.
type letter struct {
	message core.Message
	id      string
	purpose purpose
	// nested is true if an entity sent it.
	nested bool
	// foreign is true if another node did. Its message then has a session whatever the purpose.
	foreign bool

	route    *route
	serial   uint64
	deadline time.Time
	flight   *flight
}

// head is: format, purpose, nested, and then the kind, the id and the claim, each after its length.
func (l *letter) head(kind string, to claim) string {
	head := append(make([]byte, 0, 128), letterFormat, byte(l.purpose), 0)
	if l.nested {
		head[2] = 1
	}
	for _, field := range [...]string{kind, l.id, string(to)} {
		head = append(binary.BigEndian.AppendUint16(head, uint16(len(field))), field...)
	}
	return string(head)
}

var errMalformed = errors.New("got a message that is not for an entity, or is from a later luanet")

func openLetter(m *core.Message) (l *letter, kind string, to claim, err error) {
	rest, _ := m.Payload.(string)
	if len(rest) < 3 || rest[0] != letterFormat || purpose(rest[1]) > toAsk || !m.IsRequest() {
		return nil, "", "", errMalformed
	}
	l, rest = &letter{purpose: purpose(rest[1]), nested: rest[2] == 1, foreign: true}, rest[3:]
	var fields [3]string
	for i := range fields {
		if len(rest) < 2 || len(rest) < 2+(int(rest[0])<<8|int(rest[1])) {
			return nil, "", "", errMalformed
		}
		end := 2 + (int(rest[0])<<8 | int(rest[1]))
		fields[i], rest = rest[2:end], rest[end:]
	}
	l.id, l.message = fields[1], core.NewMessage(m.Source, core.TypeLua, m.Session, rest, len(rest))
	l.message.Mark()
	return l, fields[0], claim(fields[2]), nil
}
