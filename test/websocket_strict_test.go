package test

import (
	"strings"
	"testing"
)

// upgradeHead lacks its version and its last line.
const upgradeHead = `"GET / HTTP/1.1\r\nHost: x\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n" ..
	"Sec-WebSocket-Key: MDEyMzQ1Njc4OWFiY2RlZg==\r\n"`

// withEchoServer dials a server that sends each message's length back and closes.
const withEchoServer = `
	local listener, _, port = socket.listen("127.0.0.1", 0)
	socket.start(listener, function(id)
		websocket.accept(id, { message = function(_, data)
			assert(data ~= "raise")
			websocket.close(id, 4000 + #data)
		end })
	end)
	local id = assert(socket.open("127.0.0.1", port))
	local _ <close> = setmetatable({}, { __close = function() socket.close(id) socket.close(listener) end })
`

func maskedFrame(first byte, payload string) string {
	return string([]byte{first, 0x80 | byte(len(payload)), 0, 0, 0, 0}) + payload
}

func TestWebSocketServerClosesWithTheRightCode(t *testing.T) {
	t.Parallel()
	inBothModes(t, [][3]string{
		{maskedFrame(0x81, "hi"), "4002", asLenient},
		{maskedFrame(0x01, "\xc3") + maskedFrame(0x80, "\xa9"), "4002", asLenient},
		{maskedFrame(0x82, "\xff\xfe"), "4002", asLenient},
		{"\x81\x02hi", "4002", "1002"},
		{"\x81\xfe\x00\x02\x00\x00\x00\x00hi", "4002", "1002"},
		{maskedFrame(0x81, "\xff\xfe"), "4002", "1007"},
		{maskedFrame(0xc1, "x"), "1002", asLenient},
		{maskedFrame(0x83, "x"), "1002", asLenient},
		{maskedFrame(0x80, "x"), "1002", asLenient},
		{"\x82\xff\x00\x00\x00\x00\x00\x10\x00\x00\x00\x00\x00\x00", "no frame", "1009"},
		{maskedFrame(0x81, "raise"), "no frame", "1011"},
		{maskedFrame(0x88, ""), "no code", asLenient},
		{maskedFrame(0x88, "\x03\xe8"), "no code", "1000"},
		{maskedFrame(0x88, "\x03"), "no code", "1002"},
		{maskedFrame(0x88, "\x03\xed"), "no code", "1002"},
		{maskedFrame(0x88, "\x03\xe8\xff"), "no code", "1007"},
		{"\x88\xfe\x00\x7e\x00\x00\x00\x00\x03\xe8" + strings.Repeat("x", 124), "no code", "1002"},
	}, withEchoServer+`
		socket.write(id, `+upgradeHead+` .. "Sec-WebSocket-Version: 13\r\n\r\n" .. text)
		socket.readline(id, "\r\n\r\n")
		local answer = socket.readall(id) or ""
		print(answer == "" and "no frame" or answer == "\x88\0" and "no code" or (string.unpack(">I2", answer:match "^\x88\2(..)$")))`)
}

func TestWebSocketServerSaysWhatItSpeaks(t *testing.T) {
	t.Parallel()
	inBothModes(t, [][3]string{
		{"Sec-WebSocket-Version: 8", "400\t13\tnil", asLenient},
		{"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Protocol: json", "400\tnil\tnil", "101\tnil\tnil"},
		{"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Protocol: json, chat", "101\tnil\tchat", asLenient},
	}, withEchoServer+`
		socket.write(id, `+upgradeHead+` .. text .. "\r\n\r\n")
		local head = socket.readline(id, "\r\n\r\n")
		print(head:match " (%d+)", head:match "Version: (%d+)", head:match "Protocol: (%a+)")`)
}

func TestWebSocketClientChecksTheServer(t *testing.T) {
	t.Parallel()
	inBothModes(t, [][3]string{
		{"\r\n\x81\x02hi", "hi\t1000", asLenient},
		{"\r\n" + maskedFrame(0x81, "hi"), "hi\t1000", "raised\t1002"},
		{"\r\n\xc1\x02hi", "raised\t1002", asLenient},
		{"Sec-WebSocket-Extensions: x\r\n\r\n\x81\x02hi", "hi\t1000", "raised\tnil"},
		{"Sec-WebSocket-Protocol: x\r\n\r\n\x81\x02hi", "hi\t1000", "raised\tnil"},
	}, `local listener, _, port = socket.listen("127.0.0.1", 0)
		local heard
		socket.start(listener, function(id)
			socket.start(id)
			local key = require("http.core").handshake_answer(socket.readline(id, "\r\n\r\n"):match "Key: ?(%S+)")
			socket.write(id, "HTTP/1.1 101 \r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: " .. key .. "\r\n" .. text)
			heard = socket.readall(id) or ""
			socket.close(id)
		end)
		local ok, message = pcall(function()
			local id = websocket.connect("ws://127.0.0.1:" .. port)
			local message = websocket.read(id)
			websocket.close(id, 1000)
			return message
		end)
		while not heard do skynet.sleep(1) end
		socket.close(listener)
		local code = heard ~= "" and string.unpack(">I2", heard, 7) ~ string.unpack(">I2", heard, 3) or nil
		print(ok and message or "raised", code)`)
}
