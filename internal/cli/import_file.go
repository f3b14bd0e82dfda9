package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// importFile is the content of a file to import. It allows random access, because an import reads it more than once.
type importFile interface {
	io.ReaderAt
	io.Closer
}

// openImportFile opens the file at path, or stdin if path is "-", and returns it with its size. Input that can be read
// only once, such as a pipe, is first copied to a temporary file.
func openImportFile(path string, stdin io.Reader) (importFile, int64, error) {
	source := stdin
	if path != "-" {
		opened, err := os.Open(path)
		if err != nil {
			return nil, 0, fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
		}
		source = opened
	}
	file, ok := source.(*os.File)
	if !ok {
		return copyToTempFile(source)
	}

	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		return file, info.Size(), nil
	}
	defer file.Close()
	if err == nil && info.IsDir() {
		return nil, 0, fmt.Errorf("%s is a folder; name a file in it", path)
	}
	return copyToTempFile(file)
}

func copyToTempFile(source io.Reader) (importFile, int64, error) {
	file, err := os.CreateTemp("", "atajo-import-")
	if err != nil {
		return nil, 0, err
	}
	// Where the system allows an open file to be removed, doing so at once means that not even kill -9 leaves it
	// behind. Elsewhere, Close removes it.
	_ = os.Remove(file.Name())
	temp := tempFile{file}

	size, err := io.Copy(file, source)
	if err != nil {
		return nil, 0, errors.Join(err, temp.Close())
	}
	return temp, size, nil
}

// tempFile is a file that is removed when it is closed.
type tempFile struct{ *os.File }

func (f tempFile) Close() error {
	defer os.Remove(f.Name())
	return f.File.Close()
}
