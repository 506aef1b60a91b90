package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const answerOne = `{"jsonrpc":"2.0","id":1,"result":{}}`

func summarise(messages ...jsonrpc.Message) (summaries []string) {
	for _, message := range messages {
		switch m := message.(type) {
		case *jsonrpc.Request:
			summaries = append(summaries, fmt.Sprintf("%v %s", m.ID.Raw(), m.Method))
		case *jsonrpc.Response:
			var result bytes.Buffer
			_ = json.Compact(&result, m.Result) // an error has none
			summaries = append(summaries, fmt.Sprintf("%v %s %t", m.ID.Raw(), &result, m.Error != nil))
		}
	}
	return summaries
}

func fromEvents(stream io.Reader) (messages []jsonrpc.Message) {
	_ = relayEvents(newEventReader(stream), func(m jsonrpc.Message) { messages = append(messages, m) })
	return messages
}

func fromLines(stream io.Reader, dropsBOM bool) (messages []jsonrpc.Message) {
	lines := lineReader{bufio.NewReader(stream), dropsBOM}
	for {
		message, err := lines.next()
		if err != nil {
			return messages
		}
		messages = append(messages, message)
	}
}

func TestDecodeMessageTakesWhatOpenCodeTakes(t *testing.T) {
	for rest, want := range map[string]string{
		`"id":1,"result":{"a":1}`:                  `1 {"a":1} false`,
		`"id":2,"id":1.0,"result":{}`:              "1 {} false",
		`"id":" 1e0 ","result":{}`:                 "1 {} false",
		`"id":"0X1","result":{}`:                   "1 {} false",
		`"id":1,"error":{"code":1,"message":""}`:   "1  true",
		`"id":"a","method":"ping"`:                 "a ping",
		`"id":1.5,"result":{}`:                     "",
		`"id":"0x1p0","result":{}`:                 "",
		`"id":null,"result":{}`:                    "",
		`"id":1,"result":null`:                     "",
		`"id":1,"Result":{}`:                       "",
		`"id":1,"result":{"_meta":1}`:              "",
		`"id":1,"result":{},"more":1`:              "",
		`"id":1,"result":{},"error":null`:          "",
		`"id":1,"error":{"code":1}`:                "",
		`"id":1,"error":{"code":"1","message":""}`: "",
	} {
		if got := strings.Join(summarise(decodeMessage([]byte(`{"jsonrpc":"2.0",`+rest+"}"))), ""); got != want {
			t.Errorf("%s: got %q, want %q", rest, got, want)
		}
	}
}

func TestEachFramingFindsItsMessages(t *testing.T) {
	events := func(text string) []jsonrpc.Message { return fromEvents(strings.NewReader(text)) }
	body := func(text string) []jsonrpc.Message { return decodeBody([]byte(text)) }
	lines := func(dropsBOM bool) func(string) []jsonrpc.Message {
		return func(text string) []jsonrpc.Message { return fromLines(strings.NewReader(text), dropsBOM) }
	}
	for _, c := range []struct {
		read func(string) []jsonrpc.Message
		text string // M stands for a message
		want int
	}{
		{events, "data: ping\n\n: note\n\ndata:\n\ndata: {}\n\ndata: M\n\n", 1},
		{events, "\ufeffdata:M\r\rdata: M\r\n\r\n", 2},
		{events, "event: other\ndata: M\n\ndata: [M]\n\ndata: M\n", 0},
		{events, "event: other\n\ndata:\ndata: M\n\n", 1},
		{body, "\ufeffM", 1},
		{body, "[M, M]", 2},
		{body, "[M, 1]", 0},
		{lines(false), "hello\n[M]\n\ufeffM\nM\r\nM", 1},
		{lines(true), "\ufeffM\nM\n", 2},
	} {
		if got := c.read(strings.ReplaceAll(c.text, "M", answerOne)); len(got) != c.want {
			t.Errorf("%q: got %d messages, want %d", c.text, len(got), c.want)
		}
	}
}

// FuzzFraming reads any bytes as stdio, as an event stream and as the body of a POST. How they are cut
// into reads must not matter, noise must not hide what follows, and each framing must carry a message alike.
func FuzzFraming(f *testing.F) {
	for _, seed := range []string{
		answerOne, "[" + answerOne + "]", "banner\r\n" + answerOne + "\n", `{"jsonrpc":"2.0","id":"0x1","error":{"code":-1,"message":""}}`,
		"\ufeffid: 1\rretry: 5\r\nevent: message\ndata: " + answerOne + "\n\n", `{"jsonrpc":"2.0","id":"a","method":"ping","params":{}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		same := func(what string, got, want []jsonrpc.Message) {
			if !slices.Equal(summarise(got...), summarise(want...)) {
				t.Errorf("%s: got %q, want %q", what, summarise(got...), summarise(want...))
			}
		}
		text, last := string(data), []jsonrpc.Message{decodeMessage([]byte(answerOne))}
		for ending, read := range map[string]func(io.Reader) []jsonrpc.Message{
			"\n" + answerOne + "\n":            func(r io.Reader) []jsonrpc.Message { return fromLines(r, true) },
			"\n\n\ndata:" + answerOne + "\n\n": fromEvents,
		} {
			whole := read(strings.NewReader(text + ending))
			same("byte by byte", read(iotest.OneByteReader(strings.NewReader(text+ending))), whole)
			same("after noise", whole[max(0, len(whole)-1):], last)
		}
		if slices.Contains(decodeBody(data), nil) {
			t.Error("a body gave a nil message")
		}
		if message := decodeMessage(data); message != nil {
			want, line := []jsonrpc.Message{message}, strings.NewReplacer("\r", " ", "\n", " ").Replace(text)
			same("stdio", fromLines(strings.NewReader(line+"\n"), false), want)
			same("event", fromEvents(strings.NewReader("data: "+line+"\r\n\r\n")), want)
			same("body", decodeBody(data), want)
			if json.Valid([]byte("[" + text + "]")) { // one level more can pass the decoder's depth
				same("batch", decodeBody([]byte("["+text+"]")), want)
			}
		}
	})
}
