package server

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// librarySession shows one Call to the library as a session. Resources come from
// the replica on each request, so there is no second list to keep in step.
type librarySession struct{ call *Call }

var (
	_ server.SessionWithResources                = librarySession{}
	_ server.SessionWithResourceTemplates        = librarySession{}
	_ server.SessionWithResourceSubscriptionsErr = librarySession{}
)

func callFrom(ctx context.Context) *Call {
	return server.ClientSessionFromContext(ctx).(librarySession).call
}

func (librarySession) Initialize()       {}
func (librarySession) Initialized() bool { return true }
func (librarySession) SessionID() string { return "" }

// NotificationChannel swallows the library's acknowledgement of a listen, which
// would name URIs that were refused.
func (librarySession) NotificationChannel() chan<- mcp.JSONRPCNotification {
	return make(chan mcp.JSONRPCNotification, 1)
}

// GetSessionResources claims any URI that is being read, so that a wrong one gets our explanation.
func (l librarySession) GetSessionResources() map[string]server.ServerResource {
	if l.call.Method == mcp.MethodResourcesRead {
		return map[string]server.ServerResource{l.call.Params.URI: {Handler: l.call.readResource}}
	}
	return listResources(l.call.session.server.device)
}

func (l librarySession) GetSessionResourceTemplates() map[string]server.ServerResourceTemplate {
	return listTemplates(l.call.session.server.device)
}

// SubscribeToResourceErr fails a subscribe, but only leaves a URI out of a listen.
func (l librarySession) SubscribeToResourceErr(uri string) error {
	err := subscribable(l.call.session.server.device, uri)
	if err == nil {
		l.call.accepted = append(l.call.accepted, uri)
	} else if l.call.Method == mcp.MethodSubscriptionsListen {
		return nil
	}
	return err
}

func (l librarySession) UnsubscribeFromResource(uri string) {
	if l.call.Method == mcp.MethodResourcesUnsubscribe {
		delete(l.call.session.subscribed, uri)
	}
}

// The library requires these and never calls them.

func (librarySession) SetSessionResources(map[string]server.ServerResource)                 {}
func (librarySession) SetSessionResourceTemplates(map[string]server.ServerResourceTemplate) {}
func (librarySession) SubscribeToResource(string)                                           {}
func (librarySession) SubscribedResources() []string                                        { return nil }
func (librarySession) IsSubscribedToResource(string) bool                                   { return false }
