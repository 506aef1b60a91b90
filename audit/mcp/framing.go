package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// This file cuts a server's bytes into messages. It has to skip exactly what OpenCode skips: if we took an
// answer that OpenCode ignores, a server could send that one to us and a second one to the model.

const byteOrderMark = "\ufeff"

// decodeMessage returns the JSON-RPC message in data, or nil if OpenCode would find none there.
func decodeMessage(data []byte) jsonrpc.Message {
	var m members
	if json.Unmarshal(data, &m) != nil || m.text("jsonrpc") != "2.0" {
		return nil
	}
	var id any
	if raw, present := m["id"]; present {
		_ = json.Unmarshal(raw, &id) // a number that is too large stays nil
		if _, isText := id.(string); !isText && !isInteger(id) {
			return nil
		}
	}
	if m.hasOnly("jsonrpc", "id", "method", "params") && m.text("method") != "" {
		requestID, _ := jsonrpc.MakeID(id) // it takes nil, strings and numbers
		return &jsonrpc.Request{ID: requestID, Method: m.text("method"), Params: m["params"]}
	}
	if text, isText := id.(string); isText {
		id = numberIn(text)
	}
	if !isInteger(id) {
		return nil
	}
	responseID, _ := jsonrpc.MakeID(id)
	if m.hasOnly("jsonrpc", "id", "result") && isResult(m["result"]) {
		return &jsonrpc.Response{ID: responseID, Result: m["result"]}
	}
	if code, ok := errorCode(m); ok && m.hasOnly("jsonrpc", "id", "error") {
		return &jsonrpc.Response{ID: responseID, Error: &jsonrpc.Error{Code: code}}
	}
	return nil
}

func isResult(raw json.RawMessage) bool {
	var result members
	return json.Unmarshal(raw, &result) == nil && result != nil && (result["_meta"] == nil || result.object("_meta") != nil)
}

func errorCode(message members) (code int64, ok bool) {
	var number any
	_ = json.Unmarshal(message.object("error")["code"], &number) // absent is no integer either
	value, _ := number.(float64)
	return int64(value), isInteger(number) && message.object("error").isText("message")
}

// isInteger is JavaScript's Number.isSafeInteger.
func isInteger(value any) bool {
	number, ok := value.(float64)
	return ok && number == math.Trunc(number) && math.Abs(number) < 1<<53
}

// numberIn reads an id as JavaScript's Number does, to which "1", " 1.0" and "0x1" all answer request 1.
func numberIn(text string) float64 {
	text = strings.ToLower(trimSpace(text))
	if base := map[string]int{"0x": 16, "0o": 8, "0b": 2}[text[:min(2, len(text))]]; base != 0 {
		if number, err := strconv.ParseUint(text[2:], base, 53); err == nil {
			return float64(number)
		}
	} else if number, err := strconv.ParseFloat(text, 64); err == nil && !strings.ContainsAny(text, "x_") {
		return number
	}
	return math.NaN()
}

// decodeBody returns the messages of an application/json response: one, or a batch. One bad message voids the batch.
func decodeBody(body []byte) (messages []jsonrpc.Message) {
	body = bytes.TrimPrefix(body, []byte(byteOrderMark))
	var batch []json.RawMessage
	if json.Unmarshal(body, &batch) != nil {
		batch = []json.RawMessage{body}
	}
	for _, raw := range batch {
		message := decodeMessage(raw)
		if message == nil {
			return nil
		}
		messages = append(messages, message)
	}
	return messages
}

// lineReader reads the stdio transport: a message on each line, between whatever else the server prints.
type lineReader struct {
	stream   *bufio.Reader
	dropsBOM bool
}

func (r lineReader) next() (jsonrpc.Message, error) {
	for {
		line, err := r.stream.ReadBytes('\n')
		if err != nil {
			return nil, err
		}
		if r.dropsBOM {
			line = bytes.TrimPrefix(line, []byte(byteOrderMark))
		}
		if message := decodeMessage(line); message != nil {
			return message, nil
		}
	}
}

// An event is one server-sent event.
type event struct {
	name string
	data []byte
}

// message returns nil for an event that holds none, such as a keep-alive.
func (e event) message() jsonrpc.Message {
	if e.name != "" && e.name != "message" {
		return nil
	}
	return decodeMessage(e.data)
}

// eventReader reads a text/event-stream, as the HTML standard defines it.
type eventReader struct {
	stream         *bufio.Reader
	begun, afterCR bool
	// lastID and retry say where and when to resume a stream that has ended.
	lastID string
	retry  time.Duration
}

func newEventReader(stream io.Reader) *eventReader {
	return &eventReader{stream: bufio.NewReader(stream), retry: time.Second}
}

// resume goes on with another stream, and keeps the place of the last.
func (r *eventReader) resume(stream io.Reader) {
	*r = eventReader{stream: bufio.NewReader(stream), lastID: r.lastID, retry: r.retry}
}

// next drops an event that the end of the stream cuts short.
func (r *eventReader) next() (event, error) {
	var name string
	var data [][]byte
	for id := r.lastID; ; {
		line, err := r.line()
		if err != nil {
			return event{}, err
		}
		if len(line) == 0 {
			r.lastID = id
			return event{name, bytes.Join(data, []byte("\n"))}, nil
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		switch value = bytes.TrimPrefix(value, []byte(" ")); string(field) {
		case "event":
			name = string(value)
		case "data":
			data = append(data, value)
		case "id":
			if !slices.Contains(value, 0) {
				id = string(value)
			}
		case "retry":
			if milliseconds, err := strconv.ParseUint(string(value), 10, 32); err == nil {
				r.retry = time.Duration(milliseconds) * time.Millisecond
			}
		}
	}
}

// line reads up to LF, CR or CRLF. It does not wait to see whether an LF follows a CR, as the server may be waiting too.
func (r *eventReader) line() (line []byte, err error) {
	for {
		b, err := r.stream.ReadByte()
		if err != nil {
			return nil, err
		}
		endsCRLF := r.afterCR && b == '\n'
		r.afterCR = b == '\r'
		switch {
		case endsCRLF:
		case b != '\r' && b != '\n':
			line = append(line, b)
		case r.begun:
			return line, nil
		default:
			r.begun = true
			return bytes.TrimPrefix(line, []byte(byteOrderMark)), nil
		}
	}
}
