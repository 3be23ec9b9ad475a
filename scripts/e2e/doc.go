// Package e2e tests what a listener hears, through the built binaries and an
// independent MCP client. Tests of a guarantee start with its name, so that
// `go test ./scripts/e2e -run NeverMissed` checks one.
//
// UNSAY_MCP_SCHEMAS names a folder of the official MCP schemas, to hold every
// message to. UNSAY_BIN_DIR names a folder of binaries, to test those instead.
package e2e
