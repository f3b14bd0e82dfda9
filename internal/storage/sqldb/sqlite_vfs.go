package sqldb

import (
	"errors"
	"sync"
	"unsafe"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// zeroingVFS names a VFS (SQLite's interface to the operating system) that differs from the default one in one way: it
// zeroes the gap of each b-tree page that it writes to a database file. It leaves the write-ahead log alone, because
// that has checksums. Locks and formats are unchanged, so any other program can have the same file open.
//
// The driver is C that was translated to Go, and has no API for wrapping a VFS. So this file follows the conventions
// of the translation: a pointer is a uintptr to memory that Go does not manage, and a C function is a Go func value.
const zeroingVFS = "atajo"

// minPageSize is the size of SQLite's smallest pages.
const minPageSize = 512

type (
	openFunc  = func(tls *libc.TLS, vfs, path, file uintptr, flags int32, outFlags uintptr) int32
	writeFunc = func(tls *libc.TLS, file, data uintptr, size int32, offset int64) int32
)

// wrappedVFS is a copy of the default VFS with another xOpen. SQLite sees only the first field.
type wrappedVFS struct {
	vfs  sqlite3.Tsqlite3_vfs
	base uintptr // the default VFS
}

// wrappedMethods is a copy of an open file's methods with another xWrite. SQLite sees only the first field. It is
// stored right after the default VFS's state of that file.
type wrappedMethods struct {
	methods   sqlite3.Tsqlite3_io_methods
	baseWrite uintptr
	path      uintptr // SQLite keeps this string until it closes the file.
}

// registerZeroingVFS makes zeroingVFS known to SQLite, whose list of them is global. Its memory is never freed.
var registerZeroingVFS = sync.OnceValue(func() error {
	tls := libc.NewTLS()
	defer tls.Close()

	name, err := libc.CString(zeroingVFS)
	if err != nil {
		return err
	}
	base := sqlite3.Xsqlite3_vfs_find(tls, 0)
	address := sqlite3.Xsqlite3_malloc(tls, int32(unsafe.Sizeof(wrappedVFS{})))
	if base == 0 || address == 0 {
		return errors.New("SQLite could not be initialized")
	}

	wrapped := cPointer[wrappedVFS](address)
	*wrapped = wrappedVFS{vfs: *cPointer[sqlite3.Tsqlite3_vfs](base), base: base}
	wrapped.vfs.FzName = name
	wrapped.vfs.FszOsFile += int32(unsafe.Sizeof(wrappedMethods{}))
	wrapped.vfs.FxOpen = cFunc[openFunc](openZeroingFile)
	if sqlite3.Xsqlite3_vfs_register(tls, address, 0) != sqlite3.SQLITE_OK {
		return errors.New("SQLite rejected the VFS")
	}
	return nil
})

// openZeroingFile is the xOpen of zeroingVFS.
func openZeroingFile(tls *libc.TLS, vfs, path, file uintptr, flags int32, outFlags uintptr) int32 {
	baseAddress := cPointer[wrappedVFS](vfs).base
	base := cPointer[sqlite3.Tsqlite3_vfs](baseAddress)
	result := goFunc[openFunc](base.FxOpen)(tls, baseAddress, path, file, flags, outFlags)
	if result != sqlite3.SQLITE_OK || flags&sqlite3.SQLITE_OPEN_MAIN_DB == 0 {
		return result
	}

	opened := cPointer[sqlite3.Tsqlite3_file](file)
	methods := *cPointer[sqlite3.Tsqlite3_io_methods](opened.FpMethods)
	opened.FpMethods = file + uintptr(base.FszOsFile)
	wrapped := cPointer[wrappedMethods](opened.FpMethods)
	*wrapped = wrappedMethods{methods: methods, baseWrite: methods.FxWrite, path: path}
	wrapped.methods.FxWrite = cFunc[writeFunc](writeZeroingGap)
	return sqlite3.SQLITE_OK
}

// writeZeroingGap is the xWrite of a database file, to which SQLite writes one whole page at a time.
func writeZeroingGap(tls *libc.TLS, file, data uintptr, size int32, offset int64) int32 {
	wrapped := cPointer[wrappedMethods](cPointer[sqlite3.Tsqlite3_file](file).FpMethods)
	write := goFunc[writeFunc](wrapped.baseWrite)
	if size < minPageSize || offset%int64(size) != 0 {
		return write(tls, file, data, size, offset)
	}
	page := libc.GoBytes(data, int(size))
	start, end, ok := staleGap(page, libc.GoString(wrapped.path))
	if !ok {
		return write(tls, file, data, size, offset)
	}

	// The caller's buffer is read-only.
	buffer := tls.Alloc(len(page))
	defer tls.Free(len(page))
	zeroed := libc.GoBytes(buffer, len(page))
	copy(zeroed, page)
	clear(zeroed[start:end])
	return write(tls, file, buffer, size, offset)
}

// cPointer converts a C pointer to a Go pointer.
func cPointer[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

// goFunc converts a C function pointer to a Go function.
func goFunc[F openFunc | writeFunc](address uintptr) F { return *(*F)(unsafe.Pointer(&address)) }

// cFunc converts a Go function to a C function pointer. It must not be a closure, which could be garbage collected.
func cFunc[F openFunc | writeFunc](f F) uintptr { return *(*uintptr)(unsafe.Pointer(&f)) }
