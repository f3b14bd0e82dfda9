package spool

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
)

// A file is a header and one frame for each record. Numbers are big-endian.
//
//	header  "ATAJOSPL", version (1 byte), number of records (4 bytes)
//	frame   checksum (4 bytes), length (4 bytes), record
//
// The number of records reveals a file that was cut between two frames. The
// checksum is the CRC-32C of the length and the record, so that the zeros a
// crash can leave behind do not read as empty records.
const (
	magic     = "ATAJOSPL"
	version   = "\x01"
	signature = magic + version

	headerSize      = len(signature) + 4
	frameHeaderSize = 8
)

var (
	errTorn          = errors.New("file is cut short or corrupt")
	errUnknownFormat = errors.New("file has an unknown format")
)

func encode(records [][]byte) []byte {
	size := headerSize
	for _, record := range records {
		size += frameHeaderSize + len(record)
	}
	data := append(make([]byte, 0, size), signature...)
	data = binary.BigEndian.AppendUint32(data, uint32(len(records)))
	for _, record := range records {
		start := len(data)
		data = append(data, 0, 0, 0, 0)
		data = binary.BigEndian.AppendUint32(data, uint32(len(record)))
		data = append(data, record...)
		binary.BigEndian.PutUint32(data[start:], checksum(data[start+4:]))
	}
	return data
}

// decode returns a file's records, which share data's memory. With errTorn it
// returns those before the damage.
func decode(data []byte) ([][]byte, error) {
	if !bytes.HasPrefix(data, []byte(signature[:min(len(data), len(signature))])) {
		return nil, errUnknownFormat
	}
	if len(data) < headerSize {
		return nil, errTorn
	}
	var records [][]byte
	for rest := data[headerSize:]; len(rest) > 0; {
		record, ok := readFrame(rest)
		if !ok {
			return records, errTorn
		}
		records = append(records, record)
		rest = rest[frameHeaderSize+len(record):]
	}
	if uint32(len(records)) != binary.BigEndian.Uint32(data[len(signature):]) {
		return records, errTorn
	}
	return records, nil
}

// readFrame returns the record that data starts with, if it is whole and sound.
func readFrame(data []byte) (record []byte, ok bool) {
	if len(data) < frameHeaderSize {
		return nil, false
	}
	end := frameHeaderSize + int64(binary.BigEndian.Uint32(data[4:]))
	if end > int64(len(data)) || checksum(data[4:end]) != binary.BigEndian.Uint32(data) {
		return nil, false
	}
	return data[frameHeaderSize:end:end], true
}

func checksum(data []byte) uint32 {
	return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) // the table is built once
}
