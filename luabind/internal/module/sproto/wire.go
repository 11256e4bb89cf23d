package sproto

import (
	"encoding/binary"
	"fmt"
)

// A struct on the wire is a count of 16-bit words, the words, and then blobs, each
// behind a 32-bit length. A word is one of:
//
//	0     the field's value is the next blob
//	even  the field's value is word/2 - 1
//	odd   (word+1)/2 tags are absent
//
// All numbers are little-endian.
const (
	wordSize   = 2
	lengthSize = 4
	blobWord   = 0
	maxInline  = 0x7ffe
	// inBlob is the inline value of a field that has none.
	inBlob = -1
)

func inlineWord(value int) uint16 { return uint16(value+1) * 2 }
func skipWord(tags int) uint16    { return uint16(tags)*2 - 1 }

func appendBlob[T string | []byte](out []byte, blob T) []byte {
	return append(binary.LittleEndian.AppendUint32(out, uint32(len(blob))), blob...)
}

// A span is a part of a message that knows its place in the whole, for errors.
type span struct {
	data   string
	offset int
}

func (s span) errorf(format string, args ...any) error {
	return fmt.Errorf("at byte %d, %s", s.offset+1, fmt.Sprintf(format, args...))
}

func (s *span) take(size uint64, what string) (span, error) {
	if size > uint64(len(s.data)) {
		return span{}, s.errorf("%s needs %d bytes, but %d are left", what, size, len(s.data))
	}
	head := span{s.data[:size], s.offset}
	s.data, s.offset = s.data[size:], s.offset+int(size)
	return head, nil
}

// counted takes a count of width bytes, and then that many units.
func (s *span) counted(width, unit uint64, what string) (span, error) {
	count, err := s.take(width, "a length")
	if err != nil {
		return span{}, err
	}
	return s.take(unsigned(count.data)*unit, what)
}

func (s *span) blob() (span, error) { return s.counted(lengthSize, 1, "a value") }

func unsigned(data string) (value uint64) {
	for i := range len(data) {
		value |= uint64(data[i]) << (8 * i)
	}
	return value
}

// An entry is one field as it was read.
type entry struct {
	tag    int
	inline int
	blob   span // for an inline value it is empty, and stands at the word
}

// A structReader goes through the fields of one struct, in rising order of tag.
type structReader struct {
	entry
	words, rest span
	err         error
}

func readStruct(s span) structReader {
	words, err := s.counted(wordSize, wordSize, "a header")
	return structReader{entry{tag: -1}, words, s, err}
}

// next moves to the next field. It returns false at the end, and after setting err.
func (r *structReader) next() bool {
	for r.err == nil && len(r.words.data) > 0 {
		word, at := int(r.words.data[0])|int(r.words.data[1])<<8, r.words.offset
		r.words = span{r.words.data[wordSize:], at + wordSize}
		if word%2 == 1 {
			r.tag += (word + 1) / 2
			continue
		}
		r.entry = entry{r.tag + 1, word/2 - 1, span{offset: at}}
		if word == blobWord {
			r.blob, r.err = r.rest.blob()
		}
		return r.err == nil
	}
	return false
}
