package embedded

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strconv"
	"strings"
)

// A journal is the line "unsay-journal 1", then records:
//
//	length of body | CRC-32C of body | CRC-32C of those 8 bytes | body
//
// with numbers as big-endian uint32. A body is a list of Redis commands, each a
// count of words and then the words with their lengths, as uvarints. The header
// has its own checksum so that a damaged length cannot pass for a torn tail.
const (
	journalName    = "unsay-journal "
	journalVersion = 1
	recordHeader   = 12
)

var (
	journalHeader = journalName + strconv.Itoa(journalVersion) + "\n"
	castagnoli    = crc32.MakeTable(crc32.Castagnoli)
)

// command is a Redis command, its name in upper case.
type command []string

func encodeRecord(commands []command) []byte {
	record := make([]byte, recordHeader, 1024)
	for _, cmd := range commands {
		record = binary.AppendUvarint(record, uint64(len(cmd)))
		for _, word := range cmd {
			record = append(binary.AppendUvarint(record, uint64(len(word))), word...)
		}
	}
	body := record[recordHeader:]
	binary.BigEndian.PutUint32(record, uint32(len(body)))
	binary.BigEndian.PutUint32(record[4:], crc32.Checksum(body, castagnoli))
	binary.BigEndian.PutUint32(record[8:], crc32.Checksum(record[:8], castagnoli))
	return record
}

func decodeBody(body []byte) ([]command, bool) {
	// number reads a count that the rest of the body has room for.
	number := func() (int, bool) {
		n, width := binary.Uvarint(body)
		if width <= 0 || n > uint64(len(body)-width) {
			return 0, false
		}
		body = body[width:]
		return int(n), true
	}
	var commands []command
	for len(body) > 0 {
		words, ok := number()
		if !ok || words < 2 {
			return nil, false
		}
		var cmd command
		for range words {
			length, ok := number()
			if !ok {
				return nil, false
			}
			cmd, body = append(cmd, string(body[:length])), body[length:]
		}
		if !writeCommands[cmd[0]] {
			return nil, false
		}
		commands = append(commands, cmd)
	}
	return commands, true
}

// readJournal applies each whole record of a journal of size bytes and returns
// where the last one ends. What lies beyond is a torn tail, never acknowledged.
func readJournal(file io.Reader, size int64, apply func(command) error) (end int64, err error) {
	r := bufio.NewReaderSize(io.LimitReader(file, size), 64<<10)
	line, _ := r.ReadSlice('\n')
	if string(line) != journalHeader {
		number, named := strings.CutPrefix(strings.TrimSpace(string(line)), journalName)
		if version, err := strconv.Atoi(number); named && err == nil && version > journalVersion {
			return 0, fmt.Errorf("it has format version %d, from a newer release: upgrade unsay-relay", version)
		}
		return 0, damaged(0)
	}
	for end = int64(len(line)); size-end >= recordHeader; {
		var header [recordHeader]byte
		if _, err := io.ReadFull(r, header[:]); err != nil {
			return 0, err
		}
		if crc32.Checksum(header[:8], castagnoli) != binary.BigEndian.Uint32(header[8:]) {
			// After a power cut, a file can be longer than the data that reached it.
			if header == [recordHeader]byte{} && onlyZeros(r) {
				break
			}
			return 0, damaged(end)
		}
		length := int64(binary.BigEndian.Uint32(header[:]))
		if length > size-end-recordHeader {
			break
		}
		body := make([]byte, length)
		if _, err := io.ReadFull(r, body); err != nil {
			return 0, err
		}
		commands, ok := decodeBody(body)
		if !ok || crc32.Checksum(body, castagnoli) != binary.BigEndian.Uint32(header[4:]) {
			return 0, damaged(end)
		}
		for _, cmd := range commands {
			if apply(cmd) != nil {
				return 0, damaged(end)
			}
		}
		end += recordHeader + length
	}
	return end, nil
}

func onlyZeros(r *bufio.Reader) bool {
	for {
		if b, err := r.ReadByte(); err != nil || b != 0 {
			return errors.Is(err, io.EOF)
		}
	}
}

func damaged(offset int64) error {
	return fmt.Errorf("it is damaged at byte %d and was left as it is: move it aside, then run unsay-relay restore with your latest backup", offset)
}
