package golangci_test

import (
	"testing"

	"github.com/golangci/plugin-module-register/register"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core/cmd/asyncgen/analyzers"
	_ "github.com/rouse-rt/rouse/core/cmd/asyncgen/golangci"
)

func TestImportRegistersEveryAnalyzer(t *testing.T) {
	newPlugin, err := register.GetPlugin("rousevet")
	require.NoError(t, err)
	plugin, err := newPlugin(nil)
	require.NoError(t, err)
	got, err := plugin.BuildAnalyzers()
	require.NoError(t, err)
	assert.Equal(t, analyzers.All(), got)
	assert.Equal(t, register.LoadModeTypesInfo, plugin.GetLoadMode())
}
