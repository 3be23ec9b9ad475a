// Package release tests Unsay as a newcomer gets it: the README's commands, from
// a build, from go install, and from a release's archive and bundle.
package release
