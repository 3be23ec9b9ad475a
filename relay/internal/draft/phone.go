package draft

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/unsay/unsay/shared/record"
)

// The most digits are those of E.164. The fewest are an extension's, on a ward.
const minPhoneDigits, maxPhoneDigits, maxPhoneLength = 3, 15, 32

var (
	phoneShape = regexp.MustCompile(`^\+?[0-9 ().-]+$`)
	phoneDigit = regexp.MustCompile(`[0-9]`)
)

// Phone tidies a telephone number, which may be empty. Without its spaces, the result is a tel: link.
func Phone(typed string) (string, error) {
	phone := strings.Join(strings.Fields(typed), " ")
	if phone == "" {
		return "", nil
	}
	if strings.HasPrefix(phone, "+") && strings.Contains(strings.ReplaceAll(phone, " ", ""), "(0)") {
		return "", &record.FieldError{Field: "phone", Reason: "has a (0) after the country code, which a telephone would dial; leave it out"}
	}
	if digits := len(phoneDigit.FindAllString(phone, -1)); !phoneShape.MatchString(phone) || len(phone) > maxPhoneLength || digits < minPhoneDigits || digits > maxPhoneDigits {
		return "", &record.FieldError{Field: "phone", Reason: fmt.Sprintf("must be one number of %d to %d digits, such as +44 20 7946 0123, not %.40q", minPhoneDigits, maxPhoneDigits, typed)}
	}
	return phone, nil
}
