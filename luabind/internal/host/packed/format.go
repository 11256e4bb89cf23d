package packed

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
)

// Mark ends a packed executable. Before it come luanet's own bytes, a zip archive whose comment names the entry, and
// the archive's length as 8 big-endian bytes. As a variable, it is among the bytes of every luanet that reads this format.
var Mark = []byte("\nluanet pack 1\n")

// Split returns the parts of an executable. The project is nil if it holds none.
func Split(file *os.File) (runtime *io.SectionReader, project *zip.Reader, err error) {
	info, err := file.Stat()
	if err != nil {
		return nil, nil, err
	}
	trailerSize := int64(8 + len(Mark))
	trailer, end := make([]byte, trailerSize), info.Size()-trailerSize
	if _, err := file.ReadAt(trailer, end); err != nil || !bytes.Equal(trailer[8:], Mark) {
		return io.NewSectionReader(file, 0, info.Size()), nil, nil
	}
	length := int64(binary.BigEndian.Uint64(trailer))
	if length < 0 || length > end {
		err = errors.New("its length is wrong")
	} else {
		project, err = zip.NewReader(io.NewSectionReader(file, end-length, length), length)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("the project in %s is damaged: %w", file.Name(), err)
	}
	return io.NewSectionReader(file, 0, end-length), project, nil
}

// Append adds a project to the end of an executable. fill writes its files.
func Append(file *os.File, entry string, fill func(*zip.Writer) error) error {
	start, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(file)
	if err := errors.Join(archive.SetComment(entry), fill(archive), archive.Close()); err != nil {
		return err
	}
	end, err := file.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = file.Write(append(binary.BigEndian.AppendUint64(nil, uint64(end-start)), Mark...))
	}
	return err
}
