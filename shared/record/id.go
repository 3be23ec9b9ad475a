package record

import (
	"fmt"
	"strings"
)

const maxIDLength = 64

// ValidID reports whether s is a canonical patient, topic or listener id:
// [a-z0-9][a-z0-9_-]{0,63}.
func ValidID(s string) bool {
	if s == "" || len(s) > maxIDLength || s[0] == '_' || s[0] == '-' {
		return false
	}
	for _, c := range []byte(s) {
		if (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '_' && c != '-' {
			return false
		}
	}
	return true
}

// ParseID turns an id as a person types it ("Weight bearing") into its
// canonical form ("weight_bearing").
func ParseID(typed string) (string, error) {
	id := strings.Join(strings.Fields(strings.ToLower(typed)), "_")
	if !ValidID(id) {
		return "", fmt.Errorf("%.70q cannot be an id: use up to %d letters a to z, digits, spaces, _ or -, starting with a letter or digit", typed, maxIDLength)
	}
	return id, nil
}
