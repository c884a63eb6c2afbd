// Package game implements Surefoot's own protocol for games, which docs/protocol.md describes. It serves exec:, where
// the trainer starts the games, and listen:, where games connect and leave at any time.
package game

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

// A game opens with the magic and the version that it speaks.
const (
	magic   = "SUREFOOT"
	version = 1
)

// The kinds of message.
const (
	helloMessage = 1 + iota
	welcomeMessage
	resetMessage
	stepMessage
	frameMessage
	pauseMessage
	byeMessage
)

// The kinds of record.
const (
	joinRecord = 1 + iota
	askRecord
	rewardRecord
	endRecord
	overRecord
	groupRecord
	errorRecord
	optionRecord
	actionRecord
	joinTeamRecord
	teamRewardRecord
	namedRewardRecord
)

// From skippable up, a reader passes over the kinds of message and record that it does not know.
const (
	skippable   = 128
	countRecord = skippable + iota - 1
	outcomeRecord
	intervalRecord
	respawnRecord
	tookRecord
	measureRecord
	parameterRecord
	askedForRecord
	verdictRecord
	stateRecord
	wantsStateRecord
)

// The reasons for a bye.
const (
	finished = iota
	refused
)

const (
	headerSize = 5

	maxHello, maxFrame, maxOther = 4 << 20, 256 << 20, 1 << 20
	maxAgents                    = 1 << 20
	// maxPayments bounds a frame's rewards for teams, for names, and for agents that have left.
	maxPayments = 1 << 20
	// maxNames bounds the groups, the declared teams, and the things counted; maxName is the bytes in any name.
	maxNames, maxName = 1024, 1024
)

var little = binary.LittleEndian

// beginMessage appends the header of a message or a record, and gives the offset of its body. Once the body has been
// appended, finishMessage writes its length into the header.
func beginMessage(b []byte, kind byte) (_ []byte, body int) {
	return append(b, 0, 0, 0, 0, kind), len(b) + headerSize
}

func finishMessage(b []byte, body int) []byte {
	little.PutUint32(b[body-headerSize:], uint32(len(b)-body))
	return b
}

func bye(reason byte, text string) []byte {
	m, body := beginMessage(nil, byeMessage)
	return finishMessage(append(append(m, reason), text...), body)
}

func parseHeader(header []byte) (kind byte, size int64) {
	return header[4], int64(little.Uint32(header))
}

// readBody allocates only as the bytes arrive, so a false length costs no memory. With an error, it gives the bytes
// that did arrive.
func readBody(r io.Reader, body []byte, size, limit int64) ([]byte, error) {
	body = body[:0]
	if size > limit {
		return body, launcher.Malformedf("it announced a message of %s bytes; the limit is %s",
			humanize.Comma(size), humanize.Comma(limit))
	}
	for int64(len(body)) < size {
		body = slices.Grow(body, min(int(size)-len(body), max(len(body), 1<<16)))
		n, err := io.ReadFull(r, body[len(body):min(int(size), cap(body))])
		body = body[:len(body)+n]
		if err != nil {
			return body, err
		}
	}
	return body, nil
}

// cutText takes a length, and that many bytes, off the front of a record.
func cutText(r []byte, what string) (raw, rest []byte, err error) {
	if len(r) < 4 {
		return nil, nil, launcher.Malformedf("a join is too short: it ends before the length of %s", what)
	}
	size, r := little.Uint32(r), r[4:]
	if int64(size) > int64(len(r)) {
		return nil, nil, launcher.Malformedf("a join is too short: it has %d of the %d bytes of %s", len(r), size, what)
	}
	return r[:size], r[size:], nil
}

// cutRecord takes the first record off a message's body.
func cutRecord(body []byte) (kind byte, record, rest []byte, err error) {
	if len(body) < headerSize {
		return 0, nil, nil, launcher.Malformedf("its frame ends %d bytes into the header of a record", len(body))
	}
	kind, size := parseHeader(body)
	body = body[headerSize:]
	if size > int64(len(body)) {
		return 0, nil, nil, launcher.Malformedf("its frame is too short: a record of kind %d has %d of its %d bytes",
			kind, len(body), size)
	}
	return kind, body[:size], body[size:], nil
}
