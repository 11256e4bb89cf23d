// Package pack is skynet.pack: Lua values as bytes that skynet also reads and
// writes, and the shortcut by which values cross a node without becoming bytes.
package pack

// Limits on one message.
const (
	MaxSize  = 256 << 20
	MaxDepth = 32 // tables around a value
)

// Each value opens with the byte kind | cookie<<3. All numbers are little-endian.
const (
	kindNil = iota
	kindBoolean
	kindNumber
	kindPointer
	kindShortString // the cookie is the length
	kindLongString  // the cookie is the width of the length
	kindTable       // the cookie is the list's length; then items, key and value pairs, and a nil

	cookieShift = 3
	kindMask    = 1<<cookieShift - 1
	// maxCookie in a table's head means that the length follows as a number.
	maxCookie = 31
)

// The cookies of a number.
const (
	numberZero   = 0
	numberUint8  = 1
	numberUint16 = 2
	numberInt32  = 4
	numberInt64  = 6
	numberFloat  = 8
)
