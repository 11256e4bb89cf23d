package mysql

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"net"

	"luanet/luabind/internal/module/db"
)

// skynet's results hold what the driver reads and drops: each statement's status,
// warnings and message, and the description of a prepared statement. A tap stands
// between the driver and the socket, and keeps those packets. To see them on a
// secure connection too, it starts TLS itself, below the driver.

const (
	headerSize    = 4
	fullPacket    = 1<<24 - 1 // the next packet continues it
	loginHeadSize = 32

	markOK, markFile, markEnd, markError = 0x00, 0xfb, 0xfe, 0xff

	clientIgnoreSpace  = 1 << 8
	clientInteractive  = 1 << 10
	clientTLS          = 1 << 11
	clientSessionTrack = 1 << 23
	clientDeprecateEOF = 1 << 24

	statusTracked = 1 << 14

	trackVariable, trackDatabase, trackState = 0, 1, 2
)

var le = binary.LittleEndian

// A tap is a net.Conn. The driver writes whole packets during the login.
type tap struct {
	net.Conn
	socket *db.Socket
	tls    *tls.Config

	greeting []byte
	loggedIn bool
	// shift is how far the server's packet numbers run ahead of the driver's, because of the request for TLS.
	shift   byte
	pending []byte // of a login packet that the driver has yet to read
	replies replyLog
}

func (t *tap) Read(into []byte) (int, error) {
	if t.loggedIn {
		count, err := t.Conn.Read(into)
		t.replies.feed(into[:count])
		return count, err
	}
	if len(t.pending) == 0 {
		if err := t.readLoginPacket(); err != nil {
			return 0, err
		}
	}
	count := copy(into, t.pending)
	t.pending = t.pending[count:]
	return count, nil
}

func (t *tap) readLoginPacket() error {
	packet := make([]byte, headerSize)
	if _, err := io.ReadFull(t.Conn, packet); err != nil {
		return err
	}
	if t.greeting == nil && packet[3] != 0 {
		return errors.New("the server does not speak MySQL's protocol")
	}
	packet = append(packet, make([]byte, packetSize(packet))...)
	if _, err := io.ReadFull(t.Conn, packet[headerSize:]); err != nil {
		return err
	}
	if t.greeting == nil {
		t.greeting = packet[headerSize:]
	}
	packet[3] -= t.shift
	t.pending = packet
	return nil
}

func packetSize(header []byte) int { return int(le.Uint32(header) & fullPacket) }

// serverVersion is good once the driver has accepted the greeting. The rest follows the version.
func (t *tap) serverVersion() (version, rest []byte) {
	version, rest, _ = bytes.Cut(t.greeting[1:], []byte{0})
	return version, rest
}

func (t *tap) serverCapabilities() uint32 {
	_, rest := t.serverVersion()
	c := cursor(rest)
	c.take(4 + 8 + 1) // the connection's id, the salt and a filler
	low := c.fixed(2)
	c.take(1 + 2) // the character set and the status
	return uint32(low | c.fixed(2)<<16)
}

func (t *tap) Write(packet []byte) (int, error) {
	if t.loggedIn {
		return t.Conn.Write(packet)
	}
	packet = bytes.Clone(packet)
	if packet[3] == 1 && len(packet) >= headerSize+loginHeadSize {
		if err := t.beginLogin(packet); err != nil {
			return 0, err
		}
	}
	packet[3] += t.shift
	return t.Conn.Write(packet)
}

// beginLogin adds the capabilities that skynet asks for, and session tracking, to the driver's first packet.
func (t *tap) beginLogin(packet []byte) (err error) {
	flags := le.Uint32(packet[headerSize:]) | clientIgnoreSpace | clientInteractive
	t.replies.endsColumns = flags&clientDeprecateEOF == 0
	offered := t.serverCapabilities()
	flags |= offered & clientSessionTrack
	t.replies.tracks = flags&clientSessionTrack != 0
	if t.tls != nil {
		flags |= clientTLS
	}
	if le.PutUint32(packet[headerSize:], flags); t.tls == nil {
		return nil
	}
	if offered&clientTLS == 0 {
		return errors.New("the server does not offer TLS")
	}
	if _, err := t.Conn.Write(append([]byte{loginHeadSize, 0, 0, 1}, packet[headerSize:][:loginHeadSize]...)); err != nil {
		return err
	}
	t.shift = 1
	t.Conn, err = t.socket.Secure(context.Background(), t.tls)
	return err
}

// A status is what the server says when a statement ends.
type status struct {
	affectedRows, insertID uint64
	flags, warnings        uint16
	message                string

	changes      settings
	stateChanged bool // by those changes, or in a way that the server does not describe
}

// An outcome is the end of one statement. The driver has the rows of one that hasRows.
type outcome struct {
	status
	hasRows bool
}

// A replyLog follows the packets that answer one command.
type replyLog struct {
	endsColumns bool // the server marks the end of a result's columns as it does the end of its rows
	tracks      bool // a status may tell how the session has changed
	describing  bool // the command is a prepare, whose packets are all kept

	outcomes []outcome
	packets  [][]byte
	endsLeft int // before the current result is over

	packet    []byte // the header, and as much of the body as matters
	left      int    // bytes of the body yet to come
	continued bool
}

func (r *replyLog) begin(describing bool) {
	*r = replyLog{endsColumns: r.endsColumns, tracks: r.tracks, describing: describing, packet: r.packet[:0]}
}

func (r *replyLog) feed(data []byte) {
	const keptBytes = 4096 // of a packet within a result, more than a column's description or its end takes
	for len(data) > 0 {
		if missing := headerSize - len(r.packet); missing > 0 {
			count := min(missing, len(data))
			if r.packet, data = append(r.packet, data[:count]...), data[count:]; count < missing {
				return
			}
			r.left = packetSize(r.packet)
		}
		count := min(r.left, len(data))
		kept := count
		if r.endsLeft > 0 {
			kept = min(count, keptBytes-len(r.packet))
		}
		r.packet = append(r.packet, data[:kept]...)
		if r.left, data = r.left-count, data[count:]; r.left > 0 {
			return
		}
		full := packetSize(r.packet) == fullPacket
		if !r.continued && !full && len(r.packet) > headerSize {
			r.note(r.packet[headerSize:])
		}
		r.packet, r.continued = r.packet[:0], full
	}
}

func (r *replyLog) note(body []byte) {
	switch mark := body[0]; {
	case r.describing:
		if mark != markEnd {
			r.packets = append(r.packets, bytes.Clone(body))
		}
	case mark == markError:
		r.endsLeft = 0
	case r.endsLeft == 0 && mark == markOK:
		r.outcomes = append(r.outcomes, outcome{status: r.parseStatus(body)})
	case r.endsLeft == 0 && mark != markFile:
		if r.endsLeft = 1; r.endsColumns {
			r.endsLeft = 2
		}
	case mark == markEnd:
		if r.endsLeft--; r.endsLeft == 0 {
			r.outcomes = append(r.outcomes, outcome{r.parseEnd(body), true})
		}
	}
}

func (r *replyLog) parseEnd(body []byte) status {
	if !r.endsColumns {
		return r.parseStatus(body)
	}
	c := cursor(body[1:])
	return status{warnings: uint16(c.fixed(2)), flags: uint16(c.fixed(2)) &^ statusTracked}
}

func (r *replyLog) parseStatus(body []byte) status {
	c := cursor(body[1:])
	s := status{affectedRows: c.number(), insertID: c.number(), flags: uint16(c.fixed(2)), warnings: uint16(c.fixed(2))}
	s.message = string(c)
	if r.tracks && s.flags&statusTracked != 0 {
		// skynet does not ask for tracking, and takes a message's length for part of it.
		if c.text() == "" {
			s.message = ""
		} else {
			s.message = s.message[:len(s.message)-len(c)]
		}
		s.flags &^= statusTracked
		s.readChanges(c.take(c.number()))
	}
	return s
}

func (s *status) readChanges(c cursor) {
	for len(c) > 0 {
		kind := c.fixed(1)
		switch entry := cursor(c.take(c.number())); kind {
		case trackVariable:
			if name := entry.text(); name != "statement_id" { // MySQL 8 counts its statements in that
				s.changes = append(s.changes, setting{name, entry.text()})
			}
		case trackDatabase:
			s.changes = append(s.changes, setting{database, entry.text()})
		case trackState:
			s.stateChanged = true
		}
	}
}

// A cursor reads a packet, and zeros beyond its end. Refusing a short packet is the driver's job.
type cursor []byte

func (c *cursor) take(size uint64) []byte {
	size = min(size, uint64(len(*c)))
	part := (*c)[:size]
	*c = (*c)[size:]
	return part
}

func (c *cursor) fixed(size uint64) uint64 {
	var word [8]byte
	copy(word[:], c.take(size))
	return le.Uint64(word[:])
}

func (c *cursor) number() uint64 {
	switch first := c.fixed(1); first {
	case 0xfc:
		return c.fixed(2)
	case 0xfd:
		return c.fixed(3)
	case 0xfe:
		return c.fixed(8)
	default:
		return first
	}
}

func (c *cursor) text() string { return string(c.take(c.number())) }
