package main

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func parseAll(r io.Reader) (commands [][]string, err error) {
	var p parser
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, maxCommand)
	// A Scanner stops at the end of input if split only skips, so skip here.
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, _, err := p.split(data, atEOF)
		if advance == 0 {
			return 0, nil, err
		}
		return advance, data[:advance], err
	})
	for ; scanner.Scan(); p.reset() {
		var words []string
		for _, arg := range p.args {
			words = append(words, string(arg))
		}
		commands = append(commands, words)
	}
	return commands, scanner.Err()
}

func TestQuotingFollowsRedisCLI(t *testing.T) {
	commands, err := parseAll(strings.NewReader(`"it\'s" 'it\'s' 'a\n' "C:\dir" a"b c" "\x41\xZ\n" ""` + "\n"))
	require.NoError(t, err)
	require.Equal(t, [][]string{{"it's", "it's", `a\n`, "C:dir", "ab c", "AxZ\n", ""}}, commands)
	for _, typed := range []string{`"a"b`, `'a`, `"a\"`, `"\`} {
		_, err := parseAll(strings.NewReader(typed + "\n"))
		require.ErrorContains(t, err, "unbalanced quotes", typed)
	}
}

// The commands do not depend on how the input is cut, and survive being encoded.
func FuzzParser(f *testing.F) {
	f.Add([]byte("*2\r\n$3\r\nGET\r\n$1\r\nk\r\n*0\r\n*1\r\n$0\r\n\r\n"))
	f.Add([]byte("set 'a b' \"c\\n\\u00e9\"\r\n\nping\n*1\r\n$-1\r\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		whole, wholeErr := parseAll(bytes.NewReader(data))
		trickled, err := parseAll(iotest.OneByteReader(bytes.NewReader(data)))
		require.Equal(t, whole, trickled)
		require.Equal(t, wholeErr, err)

		var encoded reply
		for _, words := range whole {
			encoded.number('*', int64(len(words)))
			for _, word := range words {
				encoded.bulk([]byte(word))
			}
		}
		again, err := parseAll(bytes.NewReader(encoded))
		require.NoError(t, err)
		require.Equal(t, whole, again)
	})
}
