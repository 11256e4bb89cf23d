package packed

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
)

// A packed executable is luanet's own bytes, a zip archive whose comment names the
// entry, the archive's length as 8 big-endian bytes, and the mark.
const (
	mark        = "\nluanet pack 1\n"
	trailerSize = int64(8 + len(mark))
)

// Split returns the parts of an executable. The project is nil if it holds none.
func Split(file *os.File) (runtime *io.SectionReader, project *zip.Reader, err error) {
	info, err := file.Stat()
	if err != nil {
		return nil, nil, err
	}
	trailer, end := make([]byte, trailerSize), info.Size()-trailerSize
	if _, err := file.ReadAt(trailer, end); err != nil || string(trailer[8:]) != mark {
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
		_, err = file.Write(append(binary.BigEndian.AppendUint64(nil, uint64(end-start)), mark...))
	}
	return err
}
