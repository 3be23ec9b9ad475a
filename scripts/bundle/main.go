// Command bundle packs one build of the plugin as an MCP bundle (.mcpb), which a
// desktop host installs after asking for the invite. GoReleaser runs it for each
// platform, because a manifest can tell operating systems apart but not processors.
package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/unsay/unsay/scripts/internal/rig"
)

func main() {
	binary := flag.String("binary", "", "the built plugin")
	goos := flag.String("os", "", "the GOOS it was built for")
	version := flag.String("version", "", "the release's version")
	out := flag.String("out", "", "the bundle to write")
	flag.Parse()
	if *binary == "" || *goos == "" || *version == "" || *out == "" {
		flag.Usage()
		os.Exit(2)
	}
	if err := pack(*binary, *goos, *version, *out); err != nil {
		fmt.Fprintln(os.Stderr, "bundle:", err)
		os.Exit(1)
	}
}

func manifest(entry, goos, version string) ([]byte, error) {
	type object = map[string]any
	return json.MarshalIndent(object{
		"manifest_version": "0.3",
		"name":             "unsay",
		"display_name":     "Unsay",
		"version":          version,
		"description":      "Gives your care instructions in your clinician's own words, and takes them back when they change.",
		"long_description": "Unsay talks only to the relay named in your invite, which your care team runs. It tells them which instructions " +
			"your assistant was given, and when. It can ask them to telephone you (request_callback), though never in an emergency. " +
			"Ask them for their privacy policy. It gives no advice and is not a medical device.",
		"author":  object{"name": "The Unsay authors"},
		"license": "MIT",
		"server": object{
			"type": "binary", "entry_point": entry,
			"mcp_config": object{"command": "${__dirname}/" + entry, "args": []string{"serve"}, "env": object{"UNSAY_INVITE": "${user_config.invite}"}},
		},
		"tools_generated": true,
		"user_config": object{"invite": object{
			"type": "string", "title": "Invite", "description": "Paste the link that your care team sent for this device.", "sensitive": true, "required": true,
		}},
		"compatibility": object{"platforms": []string{strings.Replace(goos, "windows", "win32", 1)}},
	}, "", "  ")
}

func pack(binary, goos, version, out string) error {
	root, err := rig.Root()
	if err != nil {
		return err
	}
	entry := "server/" + filepath.Base(binary)
	description, err1 := manifest(entry, goos, version)
	program, err2 := os.ReadFile(binary)
	license, err3 := os.ReadFile(filepath.Join(root, "LICENSE"))
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	var bundle bytes.Buffer
	archive := zip.NewWriter(&bundle)
	for _, file := range []struct {
		name string
		mode fs.FileMode
		data []byte
	}{{"manifest.json", 0o644, description}, {"LICENSE", 0o644, license}, {entry, 0o755, program}} {
		header := &zip.FileHeader{Name: file.name, Method: zip.Deflate}
		header.SetMode(file.mode)
		w, err := archive.CreateHeader(header)
		if err == nil {
			_, err = w.Write(file.data)
		}
		if err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return os.WriteFile(out, bundle.Bytes(), 0o644)
}
