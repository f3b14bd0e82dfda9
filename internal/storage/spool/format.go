package spool

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
)

// A spool file is a header followed by one frame for each record. Numbers are big-endian.
//
//	header  "ATAJOSPL", version (1 byte), number of records (4 bytes)
//	frame   checksum (4 bytes), length (4 bytes), record
//
// The number of records reveals a file that was truncated exactly between two frames. The checksum is the CRC-32C
// of the length and the record. It covers the length so that the zeros that a crash can leave in a file do not
// read as empty records.
const (
	magic     = "ATAJOSPL"
	version   = "\x01"
	signature = magic + version

	countSize    = 4
	checksumSize = 4
	lengthSize   = 4

	headerSize      = len(signature) + countSize
	frameHeaderSize = checksumSize + lengthSize
)

var (
	errDamaged       = errors.New("file is cut short or corrupt")
	errUnknownFormat = errors.New("file has an unknown format")
)

// encode returns the content of a spool file that holds the records.
func encode(records [][]byte) []byte { return encodeInto(nil, records) }

// encodeInto is like encode, but reuses the memory of buffer if that is large enough.
func encodeInto(buffer []byte, records [][]byte) []byte {
	size := headerSize
	for _, record := range records {
		size += frameHeaderSize + len(record)
	}
	data := slices.Grow(buffer[:0], size)
	data = append(data, signature...)
	data = binary.BigEndian.AppendUint32(data, uint32(len(records)))
	for _, record := range records {
		data = appendFrame(data, record)
	}
	return data
}

func appendFrame(data, record []byte) []byte {
	start := len(data)
	data = binary.BigEndian.AppendUint32(data, 0) // The checksum is filled in below.
	data = binary.BigEndian.AppendUint32(data, uint32(len(record)))
	data = append(data, record...)

	frame := data[start:]
	binary.BigEndian.PutUint32(frame, checksum(frame[checksumSize:]))
	return data
}

// decode returns the records in a spool file. They share memory with data. If the error is errDamaged, the records
// are those that precede the damage.
func decode(data []byte) ([][]byte, error) {
	// A file that ends inside the signature is damaged, not of an unknown format.
	signatureStart := signature[:min(len(data), len(signature))]
	if !bytes.HasPrefix(data, []byte(signatureStart)) {
		return nil, errUnknownFormat
	}
	if len(data) < headerSize {
		return nil, errDamaged
	}

	var records [][]byte
	for rest := data[headerSize:]; len(rest) > 0; {
		record, ok := readFrame(rest)
		if !ok {
			return records, errDamaged
		}
		records = append(records, record)
		rest = rest[frameHeaderSize+len(record):]
	}
	count := binary.BigEndian.Uint32(data[len(signature):])
	if uint32(len(records)) != count {
		return records, errDamaged
	}
	return records, nil
}

// readFrame returns the record in the frame at the start of data. ok is false if the frame is incomplete or its
// checksum does not match.
func readFrame(data []byte) (record []byte, ok bool) {
	if len(data) < frameHeaderSize {
		return nil, false
	}
	length := binary.BigEndian.Uint32(data[checksumSize:])
	end := frameHeaderSize + int64(length)
	if end > int64(len(data)) {
		return nil, false
	}
	if checksum(data[checksumSize:end]) != binary.BigEndian.Uint32(data) {
		return nil, false
	}
	return data[frameHeaderSize:end:end], true
}

func checksum(data []byte) uint32 {
	// MakeTable builds the Castagnoli table once, and returns the same table afterwards.
	return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
}
