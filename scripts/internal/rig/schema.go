package rig

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/yosida95/uritemplate/v3"
)

// Validate checks the plugin's side of a conversation. Each line must be
// JSON-RPC, and each result must answer a request, once. When UNSAY_MCP_SCHEMAS
// names a folder with the official schemas, as 2025-11-25.json and
// 2026-07-28.json, each must also fit the definition for its method. Eras
// older than Legacy are held to Legacy's schema.
func Validate(era Era, lines []Line) error {
	load := legacySchema
	if era == Modern {
		load = modernSchema
	}
	s, err := load()
	if err != nil {
		return err
	}
	var faults []error
	open := map[string]string{} // request id to method
	for _, line := range lines {
		m := line.Message()
		if !line.FromPlugin {
			if m.ID != nil {
				open[string(m.ID)] = m.Method
			}
			continue
		}
		if err := s.check(line, m, open); err != nil {
			faults = append(faults, fmt.Errorf("invalid MCP %s message %.500s: %w", era, line.Data, err))
		}
	}
	return errors.Join(faults...)
}

// A schema is one era's definitions, or nil if there are none to check against.
type schema struct {
	byMethod map[string]string // to the name of its request or notification

	mu       sync.Mutex
	compiler *jsonschema.Compiler
}

var (
	legacySchema = sync.OnceValues(func() (*schema, error) { return loadSchema(Legacy) })
	modernSchema = sync.OnceValues(func() (*schema, error) { return loadSchema(Modern) })
)

const schemaURL = "urn:mcp:schema"

func loadSchema(era Era) (*schema, error) {
	dir := os.Getenv("UNSAY_MCP_SCHEMAS")
	if dir == "" {
		return nil, nil
	}
	data, err := os.ReadFile(filepath.Join(dir, string(era)+".json"))
	if err != nil {
		return nil, fmt.Errorf("UNSAY_MCP_SCHEMAS: %w", err)
	}
	var index struct {
		Defs map[string]struct {
			Properties struct{ Method struct{ Const string } }
		} `json:"$defs"`
	}
	s := &schema{byMethod: map[string]string{}, compiler: jsonschema.NewCompiler()}
	s.compiler.AssertFormat()
	// The library's own check refuses a variable in the host, which RFC 6570 allows.
	s.compiler.RegisterFormat(&jsonschema.Format{Name: "uri-template", Validate: func(v any) error {
		template, _ := v.(string)
		_, err := uritemplate.New(template)
		return err
	}})
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err = errors.Join(err, json.Unmarshal(data, &index)); err == nil {
		err = s.compiler.AddResource(schemaURL, doc)
	}
	if err != nil {
		return nil, fmt.Errorf("read the MCP %s schema: %w", era, err)
	}
	for name, def := range index.Defs {
		// A union of one member, such as ClientNotification, repeats that member.
		if method := def.Properties.Method.Const; method != "" && !strings.HasPrefix(name, "Client") {
			s.byMethod[method] = name
		}
	}
	return s, nil
}

func (s *schema) check(line Line, m Message, open map[string]string) error {
	method, asked := open[string(m.ID)]
	if m.Method == "" {
		delete(open, string(m.ID))
	}
	switch {
	case m.Method == "" && m.Result == nil && m.Error == nil:
		return errors.New("it is not JSON-RPC")
	case m.Result != nil && !asked:
		return errors.New("it answers no open request")
	case s == nil:
		return nil
	case m.Method != "":
		return s.fits(s.byMethod[m.Method], line.Data)
	case m.Error != nil:
		return s.fits("JSONRPCErrorResponse", line.Data)
	}
	result := strings.TrimSuffix(s.byMethod[method], "Request") + "Result"
	switch result {
	case "PingResult", "SubscribeResult", "UnsubscribeResult", "SetLevelResult":
		result = "EmptyResult"
	}
	return errors.Join(s.fits("JSONRPCResultResponse", line.Data), s.fits(result, m.Result))
}

func (s *schema) fits(definition string, data []byte) error {
	if definition == "" || definition == "Result" {
		return errors.New("this era has no such method")
	}
	s.mu.Lock()
	compiled, err := s.compiler.Compile(schemaURL + "#/$defs/" + definition)
	s.mu.Unlock()
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	return compiled.Validate(value)
}
