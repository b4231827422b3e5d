package stream_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"os/exec"
	"path"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/stream"
)

func TestAgainOnCompactTLS(t *testing.T) {
	for _, test := range []func(*testing.T){
		TestTLSFollowsTheConfigHoweverBytesArrive,
		TestTLSReadsGoOnWhileAWriteWaits,
		TestTLSRecordIsReadInSmallParts,
		TestTLSShutdownLeavesReadingOpen,
		TestTLSEndWithoutCloseNotify,
		TestStalledHandshakesTimeOutAndKeepNobodyOut,
		TestTLSClosesOnTheExecutorThatItMovedTo,
		TestHandshakeTimeoutOfZeroIsNone,
		TestRandomStacksLoseNothingSilently,
		TestClosingTLSUnderAStreamLosesNothing,
		TestTLSShutsDownOnTheExecutorThatItMovedTo,
		TestWriterOnAnotherExecutorIsTurnedAway,
		TestClosingTheSocketLosesNoOutput,
		TestReplySurvivesAHandlerThatLeavesInputUnread,
		TestPeerSeesAResetWhenTheExecutorCutsADrainShort,
		TestReadDeadlineIsNotPermanent,
		TestBadRecordIsFatal,
		TestTLSWriteThatFailsIsTheLast,
		TestTLSWriteTakesPartsOfAnySize,
	} {
		t.Run(path.Ext(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name())[1:], func(t *testing.T) {
			before := stream.DefaultHandshakeLimiter.Stats().Compact
			test(t)
			assert.Greater(t, stream.DefaultHandshakeLimiter.Stats().Compact, before)
		})
	}
}

// talkToOpenSSL sends lines through s_client, with key updates between them, and
// returns what s_client has printed.
func talkToOpenSSL(t *testing.T, config *tls.Config, args ...string) (conn *stream.TLSConn, printed string) {
	ln := listen(t)
	defer ln.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "openssl", append([]string{"s_client", "-msg", "-connect", ln.Addr().String()}, args...)...)
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start(), "this test needs OpenSSL")

	var done core.Shared[string]
	go func() {
		var all strings.Builder
		lines := bufio.NewScanner(stdout)
		// s_client takes a line for a command only if it reads that by itself.
		for _, step := range [][2]string{
			{"first", "FIRST"}, {"k", "KEYUPDATE"}, {"second", "SECOND"}, {"K", "KEYUPDATE"},
			{strings.Repeat("x", 40_000) + "end", "XEND"}, {"third", "THIRD"}, {"Q", "DONE"},
		} {
			_, _ = fmt.Fprintln(stdin, step[0]) // a failure shows in the output
			for lines.Scan() {
				if all.WriteString(lines.Text() + "\n"); strings.Contains(lines.Text(), step[1]) {
					break
				}
			}
		}
		_, _ = io.Copy(&all, stdout)
		done.Complete(all.String(), cmd.Wait())
	}()
	testkit.Run(t, func(co *core.Co) {
		conn = await(t, co, stream.TLSServer(await(t, co, ln.Accept()), config))
		assert.Equal(t, io.EOF, shout(co, conn))
		printed = await(t, co, &done)
	})
	return conn, printed
}

func TestCompactTLSWithOpenSSL(t *testing.T) {
	for _, suite := range []uint16{tls.TLS_AES_128_GCM_SHA256, tls.TLS_AES_256_GCM_SHA384, tls.TLS_CHACHA20_POLY1305_SHA256} {
		t.Run(tls.CipherSuiteName(suite), func(t *testing.T) {
			_, config := compactConfigs(t)
			session := filepath.Join(t.TempDir(), "session")
			for _, keep := range []string{"-sess_out", "-sess_in"} {
				conn, printed := talkToOpenSSL(t, config, "-ciphersuites", tls.CipherSuiteName(suite), "-record_padding", "256", keep, session)
				assert.Equal(t, suite != tls.TLS_CHACHA20_POLY1305_SHA256, conn.IsCompact())
				assert.Equal(t, suite, conn.ConnectionState().CipherSuite)
				assert.Equal(t, keep == "-sess_in", conn.ConnectionState().DidResume)
				require.Contains(t, printed, "THIRD")
				assert.Equal(t, 2, strings.Count(printed, ">>> TLS 1.3, Handshake [length 0005], KeyUpdate"))
				assert.Equal(t, 1, strings.Count(printed, "<<< TLS 1.3, Handshake [length 0005], KeyUpdate"))
			}
		})
	}
}
