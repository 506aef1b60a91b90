//go:build unix

package relay

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"integrity/lockfile"
)

// listen plays a child that holds back the first entry of each list, and reports the lists.
func listen(t *testing.T, socket string) (lists chan List, stop func()) {
	lists = make(chan List, 8)
	stop, err := Listen(socket, func(list List) Verdict {
		if list.Part == "" {
			return Verdict{}
		}
		lists <- list
		return Verdict{Held: []int{0}}
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return lists, stop
}

func socketPath(t *testing.T) string {
	folder, err := os.MkdirTemp("", "relay") // a test's own folder has too long a name for a socket
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(folder, "socket")
}

func TestRunFiltersAServerAndReturnsItsExitCode(t *testing.T) {
	r := Relay{Socket: socketPath(t), Server: "srv", Command: []string{"sh", "-c", "cat; exit 3"}}
	listen(t, r.Socket)
	var out strings.Builder
	code, err := r.Run(t.Context(), strings.NewReader(`{"result":{"tools":["a","b"]}}`), &out, io.Discard)
	if code != 3 || err != nil || out.String() != `{"result":{"tools":["b"]}}`+"\n" {
		t.Errorf("exit %d, %v, with %s", code, err, &out)
	}
}

func TestTheNextChildIsSentTheListsAgain(t *testing.T) {
	c := &client{relay: Relay{Socket: socketPath(t)}, sent: map[lockfile.Part]List{}}
	_, stop := listen(t, c.relay.Socket)
	c.ask(List{Server: "srv", Part: lockfile.PartTool})
	stop()
	lists, _ := listen(t, c.relay.Socket)
	c.conn.Close() // as when the first child dies
	if list := <-lists; list.Server != "srv" {
		t.Errorf("the next child was sent %v", list)
	}
}
