// Package dns asks one name server for a name's addresses. Go's own resolver does not
// serve skynet.dns, which needs each answer's time to live and keeps the server's order.
package dns

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"
	"golang.org/x/net/dns/dnsmessage"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
)

const (
	retryAfter  = 5 * time.Second
	maxDatagram = 4096
)

// Library is skynet.dns.core.
var Library = &vm.Library{Name: "dns", Functions: vm.Functions{"ask": ask}}

// ask(server, port, name, ipv6, attempts) returns a list of addresses and their seconds to live, or nil, a reason,
// and what the server denies, if it gave an answer: the "name", or an "address" of that family.
func ask(L *lua.LState) int {
	server := net.JoinHostPort(vm.CheckString(L, 1), vm.CheckString(L, 2))
	name, err := dnsmessage.NewName(strings.TrimSuffix(vm.CheckString(L, 3), ".") + ".")
	question := dnsmessage.Question{Name: name, Type: dnsmessage.TypeA, Class: dnsmessage.ClassINET}
	if lua.LVAsBool(vm.Arg(L, 4)) {
		question.Type = dnsmessage.TypeAAAA
	}
	attempts := int(vm.CheckInteger(L, 5))
	var reply *dnsmessage.Message
	if err == nil {
		type outcome struct {
			reply *dnsmessage.Message
			err   error
		}
		got := host.Await(L, func(ctx context.Context) outcome {
			reply, err := lookUp(ctx, server, question, attempts)
			return outcome{reply, err}
		})
		reply, err = got.reply, got.err
	}
	if err != nil {
		return vm.Return(L, lua.LNil, lua.LString(err.Error()))
	}
	addresses, ttl := addressesIn(reply, question.Type)
	if len(addresses) == 0 {
		reason := fmt.Sprintf("%s gave no address (%s)", server, strings.TrimPrefix(reply.RCode.String(), "RCode"))
		return vm.Return(L, lua.LNil, lua.LString(reason), denial(reply))
	}
	return vm.Return(L, vm.NewList(addresses), vm.Integer(int64(ttl)))
}

// denial tells an answer without addresses from a server's failure to find one, as RFC 8767 section 4 does.
func denial(reply *dnsmessage.Message) lua.LValue {
	switch {
	case reply.RCode == dnsmessage.RCodeNameError:
		return lua.LString("name")
	// A server that neither knows the zone nor asks others only points elsewhere.
	case reply.RCode == dnsmessage.RCodeSuccess && (reply.Authoritative || reply.RecursionAvailable):
		return lua.LString("address")
	}
	return lua.LNil
}

func addressesIn(reply *dnsmessage.Message, kind dnsmessage.Type) (addresses []lua.LValue, ttl uint32) {
	ttl = math.MaxUint32
	for _, answer := range reply.Answers {
		if ttl = min(ttl, answer.Header.TTL); answer.Header.Type != kind {
			continue
		}
		switch record := answer.Body.(type) {
		case *dnsmessage.AResource:
			addresses = append(addresses, lua.LString(netip.AddrFrom4(record.A).String()))
		case *dnsmessage.AAAAResource:
			addresses = append(addresses, lua.LString(allGroups(record.AAAA)))
		}
	}
	return addresses, ttl
}

// allGroups writes an IPv6 address without "::", as skynet does.
func allGroups(address [16]byte) string {
	var groups []string
	for i := 0; i < len(address); i += 2 {
		groups = append(groups, fmt.Sprintf("%x", binary.BigEndian.Uint16(address[i:])))
	}
	return strings.Join(groups, ":")
}

func lookUp(ctx context.Context, server string, question dnsmessage.Question, attempts int) (*dnsmessage.Message, error) {
	query := &dnsmessage.Message{
		Header:    dnsmessage.Header{ID: uint16(rand.Uint32()), RecursionDesired: true},
		Questions: []dnsmessage.Question{question},
	}
	reply, err := exchange(ctx, "udp", server, query, overUDP(attempts))
	if err == nil && reply.Truncated {
		return exchange(ctx, "tcp", server, query, overTCP)
	}
	return reply, err
}

// A transport sends a packed query, and returns the first reply that accept does not turn to nil.
type transport func(conn net.Conn, query []byte, accept func([]byte) *dnsmessage.Message) (*dnsmessage.Message, error)

func exchange(ctx context.Context, network, server string, query *dnsmessage.Message, over transport) (*dnsmessage.Message, error) {
	packed, err := query.Pack()
	if err != nil {
		return nil, err
	}
	conn, err := (&net.Dialer{Timeout: retryAfter}).DialContext(ctx, network, server)
	if err != nil {
		return nil, err
	}
	hangUp := func() { _ = conn.Close() } // nothing waits to be written
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	return over(conn, packed, func(data []byte) *dnsmessage.Message {
		var reply dnsmessage.Message
		if err := reply.Unpack(data); err != nil && !reply.Truncated || !reply.Response || reply.ID != query.ID {
			return nil
		}
		if asked := query.Questions[0]; len(reply.Questions) > 0 &&
			(reply.Questions[0].Type != asked.Type || !strings.EqualFold(reply.Questions[0].Name.String(), asked.Name.String())) {
			return nil
		}
		return &reply
	})
}

// overUDP sends the query up to attempts times, retryAfter apart.
func overUDP(attempts int) transport {
	return func(conn net.Conn, query []byte, accept func([]byte) *dnsmessage.Message) (_ *dnsmessage.Message, err error) {
		space := make([]byte, maxDatagram)
		for range attempts {
			_ = conn.SetReadDeadline(time.Now().Add(retryAfter)) // fails only once closed, as the write then does
			for _, err = conn.Write(query); err == nil; {
				var n int
				n, err = conn.Read(space)
				if reply := accept(space[:n]); reply != nil {
					return reply, nil
				}
			}
			if !errors.Is(err, os.ErrDeadlineExceeded) {
				break
			}
		}
		return nil, err
	}
}

func overTCP(conn net.Conn, query []byte, accept func([]byte) *dnsmessage.Message) (*dnsmessage.Message, error) {
	_ = conn.SetDeadline(time.Now().Add(retryAfter)) // fails only once closed, as the write then does
	if _, err := conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(query))), query...)); err != nil {
		return nil, err
	}
	var size uint16
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(conn, data); err != nil {
		return nil, err
	}
	if reply := accept(data); reply != nil {
		return reply, nil
	}
	return nil, errors.New("the reply is malformed, or answers another question")
}
