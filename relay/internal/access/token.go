package access

import (
	"strings"
	"unicode"

	"github.com/unsay/unsay/shared/record"
)

// ValidToken reports whether a joiner's token is 26 to 256 URL-safe characters.
func ValidToken(token string) bool {
	return len(token) >= 26 && len(token) <= 256 && !strings.ContainsFunc(token, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("-._~", r)
	})
}

// Bearer returns the token in an Authorization header, or "".
func Bearer(header string) string {
	scheme, token, _ := strings.Cut(header, " ")
	if token = strings.TrimSpace(token); !strings.EqualFold(scheme, "Bearer") || !ValidToken(token) {
		return ""
	}
	return token
}

// The most characters in a member's label and in a patient's name.
const (
	MaxLabelLength = 100
	MaxNameLength  = 200
)

// CleanName returns a label or name as one trimmed line, or a *record.FieldError.
func CleanName(field, name string, limit int) (string, error) {
	if err := record.CheckText(field, name, limit); err != nil {
		return "", err
	}
	if !strings.ContainsFunc(name, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }) {
		return "", &record.FieldError{Field: field, Reason: "needs at least one letter or digit"}
	}
	return strings.Join(strings.Fields(name), " "), nil
}
