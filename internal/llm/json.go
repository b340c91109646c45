package llm

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"regexp"
	"strings"

	"felipe/internal/text"
)

// objectStart tells a JSON object, or one cut at its first byte, from the braces of prose and code.
var objectStart = regexp.MustCompile(`\{\s*("|$)`)

// An object is the stretch of a text that reads as JSON. If err is set, it ends where it went wrong.
type object struct {
	from, to int
	err      error
}

// objects yields the outermost objects of s. It never goes back, so its time is linear.
func objects(s string) iter.Seq[object] {
	return func(yield func(object) bool) {
		for at := 0; at < len(s); {
			found := objectStart.FindStringIndex(s[at:])
			if found == nil {
				return
			}
			o := object{from: at + found[0], to: len(s)}
			decoder := json.NewDecoder(strings.NewReader(s[o.from:]))
			var syntax *json.SyntaxError
			o.err = decoder.Decode(new(json.RawMessage))
			if o.err == nil {
				o.to = o.from + int(decoder.InputOffset())
			} else if errors.As(o.err, &syntax) {
				o.to = o.from + max(1, int(syntax.Offset)-1)
			}
			if !yield(o) {
				return
			}
			at = o.to
		}
	}
}

// DecodeJSON stores in v the one JSON object of a reply, which may be bare, fenced or amid prose, and
// may be repeated. Whatever could be read in two ways is an error: different objects, a key given
// twice, or a broken object, even beside a whole one. With no object at all it returns [ErrNoJSON].
func DecodeJSON(reply string, v any) error {
	if len(reply) > MaxReply {
		return fmt.Errorf("the reply is over %d bytes", MaxReply)
	}
	reply = text.Decode([]byte(reply))
	var (
		first     string
		value     any
		end, open int
	)
	for o := range objects(reply) {
		if o.err != nil {
			return fmt.Errorf("the JSON object is broken or cut short: %w", o.err)
		}
		prose, raw := reply[end:o.from], reply[o.from:o.to]
		open += strings.Count(prose, "{") - strings.Count(prose, "}")
		if open > 0 {
			return errors.New("the JSON object is inside another that is not JSON")
		}
		decoder := json.NewDecoder(strings.NewReader(raw))
		decoder.UseNumber()
		this, err := readValue(decoder)
		switch {
		case err != nil:
			return err
		case first == "":
			first, value = raw, this
		case !reflect.DeepEqual(value, this):
			return errors.New("the reply holds two different JSON objects")
		}
		end = o.to
	}
	if first == "" {
		return ErrNoJSON
	}
	if err := json.Unmarshal([]byte(first), v); err != nil {
		return fmt.Errorf("the JSON object does not follow the schema: %w", err)
	}
	return nil
}

// readValue reads one value for comparison, and refuses a key that encoding/json would let
// overwrite another: it matches fields in any letter case.
func readValue(d *json.Decoder) (any, error) {
	token, err := d.Token()
	delim, nested := token.(json.Delim)
	if err != nil || !nested {
		return token, err
	}
	members := map[any]any{} // by key in an object, by position in an array
	for d.More() {
		var key any = len(members)
		if delim == '{' {
			token, err = d.Token()
			if err != nil {
				return nil, err
			}
			name, _ := token.(string)
			key = strings.ToLower(strings.ToUpper(name))
			if _, twice := members[key]; twice {
				return nil, fmt.Errorf("the JSON object has the key %q twice", text.Head(name, 40))
			}
		}
		members[key], err = readValue(d)
		if err != nil {
			return nil, err
		}
	}
	_, err = d.Token()
	return members, err
}
