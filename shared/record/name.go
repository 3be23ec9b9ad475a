package record

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
)

var (
	decimalPoint = regexp.MustCompile(`([0-9])\.([0-9])`)
	spelledOut   = strings.NewReplacer("&", " and ", "+", " plus ", "%", " percent ")
	unspoken     = regexp.MustCompile(`['‘’ʼ\x{300}-\x{36f}\p{Cf}]`)
	idWord       = regexp.MustCompile(`[a-z0-9]+(-[a-z0-9]+)*`)
	meaningful   = regexp.MustCompile(`[\pL\pN\pS]`)
)

// TopicID returns the id of a topic's name as a person types it. It agrees with
// ParseID, and also takes "Pain & swelling" (pain_and_swelling) and "Crohn's" (crohns).
// Its errors are *FieldError. The console's format.js does the same.
func TopicID(typed string) (string, error) {
	if id, err := ParseID(typed); err == nil {
		return id, nil
	}
	name := strings.Join(strings.Fields(typed), " ")
	if err := checkName("topic", name); err != nil {
		return "", err
	}
	// An old device speaks the id, so 2.5 must not become 2 5.
	name = decimalPoint.ReplaceAllString(norm.NFD.String(strings.ToLower(name)), "$1 point $2")
	plain := unspoken.ReplaceAllString(spelledOut.Replace(name), "")
	id := strings.Join(idWord.FindAllString(plain, -1), "_")
	if ValidID(id) && !meaningful.MatchString(idWord.ReplaceAllString(plain, "")) {
		return id, nil
	}
	// Names that differ only in what an id cannot hold must not replace each other's words.
	sum := fnv.New32a()
	sum.Write([]byte(name))
	return fmt.Sprintf("%.55s_%08x", cmp.Or(id, "topic"), sum.Sum32()), nil
}
