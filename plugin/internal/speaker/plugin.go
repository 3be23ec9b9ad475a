package speaker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/unsay/unsay/shared/version"
)

const (
	correctionsURI = "unsay://corrections"
	// A plugin that takes longer than patience over a request is replaced.
	patience = 15 * time.Second
	// farewell is how long it gets to exit, and to send its last receipts.
	farewell = 2 * time.Second
)

// outcome is what became of a reply's audio, as report_playback spells it.
type outcome string

const (
	played      outcome = "finished"
	interrupted outcome = "interrupted"
	notStarted  outcome = "not_started"
)

type report struct {
	id      string // empty if the reply carried no words
	outcome outcome
}

type correction struct{ URI string }

// reply is a tool's structuredContent, as far as this host needs it.
type reply struct {
	Speech          string
	Spoken          string
	PlaybackID      string
	Corrections     []correction
	Confirmed       bool
	Error           string
	URI             string
	Audience        string
	Topics, Nearest []struct{ Topic, Title, Audience string }
}

func (r reply) corrects(uri string) bool { return slices.Contains(r.Corrections, correction{uri}) }

// plugin is one run of `unsay serve`, subscribed to its corrections.
type plugin struct {
	cmd    *exec.Cmd
	client *client.Client
	exited chan struct{}
	// Each holds at most one unread notification.
	changed, listChanged chan struct{}
}

func startPlugin(ctx context.Context, cmd *exec.Cmd) (*plugin, error) {
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	err := errors.Join(inErr, outErr)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the plugin: %w", err)
	}
	//nolint:staticcheck // a legacy subscribe returns once it is in force, and nothing may be said before then
	session := client.NewClient(transport.NewIO(stdout, stdin, nil), client.WithLegacyProtocolOnly())
	p := &plugin{
		cmd: cmd, client: session,
		exited: make(chan struct{}), changed: make(chan struct{}, 1), listChanged: make(chan struct{}, 1),
	}
	go func() {
		_ = cmd.Wait() // any exit is met with a restart
		close(p.exited)
	}()
	p.client.OnNotification(func(n mcp.JSONRPCNotification) {
		news := p.listChanged
		if n.Method == mcp.MethodNotificationResourceUpdated {
			news = p.changed
		}
		select {
		case news <- struct{}{}:
		default:
		}
	})
	err = p.request(ctx, func(ctx context.Context) error {
		if err := p.client.Start(context.WithoutCancel(ctx)); err != nil {
			return err
		}
		hello := mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "unsay-listen", Version: version.String()}}
		if _, err := p.client.Initialize(ctx, mcp.InitializeRequest{Params: hello}); err != nil {
			return err
		}
		return p.client.Subscribe(ctx, mcp.SubscribeRequest{Params: mcp.SubscribeParams{URI: correctionsURI}}) //nolint:staticcheck // as above
	})
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

// request ends a plugin that fails, since the state of its session is then unknown.
func (p *plugin) request(ctx context.Context, send func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := send(ctx); err != nil {
		p.close()
		return fmt.Errorf("the plugin did not answer (%w); unsay doctor may say why", err)
	}
	return nil
}

func (p *plugin) call(ctx context.Context, tool string, arguments map[string]any) (r reply, err error) {
	err = p.request(ctx, func(ctx context.Context) error {
		result, err := p.client.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: arguments}})
		if err != nil {
			return err
		}
		if result.Meta != nil {
			r.Spoken, _ = result.Meta.AdditionalFields["unsay/spoken"].(string)
		}
		return convert(result.StructuredContent, &r)
	})
	return r, err
}

func (p *plugin) corrections(ctx context.Context) (reply, error) {
	var meta struct {
		Speech      string       `json:"unsay/speech"`
		Spoken      string       `json:"unsay/spoken"`
		PlaybackID  string       `json:"unsay/playbackId"`
		Corrections []correction `json:"unsay/corrections"`
	}
	err := p.request(ctx, func(ctx context.Context) error {
		result, err := p.client.ReadResource(ctx, mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: correctionsURI}})
		if err != nil {
			return err
		}
		for _, content := range result.Contents {
			if item, ok := mcp.AsTextResourceContents(content); ok {
				return convert(item.Meta, &meta)
			}
		}
		return errors.New("its corrections have no text")
	})
	return reply{Speech: meta.Speech, Spoken: meta.Spoken, PlaybackID: meta.PlaybackID, Corrections: meta.Corrections}, err
}

func convert(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, to)
}

func (p *plugin) ended() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// close returns once the process has gone. It may be called again.
func (p *plugin) close() {
	_ = p.client.Close()
	select {
	case <-p.exited:
	case <-time.After(farewell):
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}
