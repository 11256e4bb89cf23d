package socket

import (
	"net/netip"
	"sync/atomic"

	"luanet/core"
)

// An ID names a socket within its node. It fits in a session, where gates put it.
type ID int32

// Kind says what an event reports. The numbers are skynet's.
type Kind uint8

// The kinds of event, with the fields that each one sets.
const (
	Data     Kind = iota + 1 // Text is the bytes, N their count
	Opened                   // confirms Connect, Listen (Text and N are the address and port) and every Start
	Closed                   // no more input will come; sent once
	Accepted                 // N is the new id, Text the peer's "ip:port"
	Failed                   // Text is the cause
	Datagram                 // as Data, with From
	Backlog                  // N is the KiB that wait to be written, and zero once they have gone
)

// An Event is the payload of a core.TypeSocket message.
type Event struct {
	Kind Kind
	ID   ID
	N    int
	Text string
	From netip.AddrPort

	// account is the allowance that this event is charged to, until Receive.
	account atomic.Pointer[allowance]
}

// Receive tells the socket that its owner has taken the event from the mailbox.
// A socket stops reading while too much of its input waits there.
func (e *Event) Receive() {
	if account := e.account.Swap(nil); account != nil {
		account.refund(e.cost())
	}
}

func (e *Event) cost() int64 { return int64(len(e.Text) + eventOverhead) }

// post reports whether the receiver exists.
func (t *Table) post(to core.Handle, e *Event) bool {
	m := core.NewMessage(0, core.TypeSocket, 0, e, len(e.Text))
	return t.node.Send(to, &m) == nil
}
