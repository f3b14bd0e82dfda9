package yourls

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"atajo/internal/http/httpx"
)

// response is the result of a request, before it is written in one of the formats.
type response struct {
	status int
	fields fields // the body in XML, JSON and JSONP
	simple string // the body in the format "simple"
}

// success returns the response to an action that succeeded.
func success(simple string, body fields) response {
	body = append(body, field{"message", "success"}, field{"statusCode", "200"})
	return response{status: http.StatusOK, fields: body, simple: simple}
}

// failure returns an error in the form of YOURLS. Different clients check different fields, so it has all of them.
func failure(actionName string, err httpx.HTTPError) response {
	status := yourlsStatus(err.Status)
	code, message := yourlsCodeAndMessage(err)
	result := response{
		status: status,
		fields: fields{
			{"status", "fail"},
			{"code", code},
			{"message", message},
			{"errorCode", strconv.Itoa(status)},
			{"statusCode", strconv.Itoa(status)},
		},
		simple: message,
	}
	// YOURLS sends no text when it cannot create a link, and its clients would take any text for the short URL.
	if actionName == shortenAction && status != http.StatusForbidden {
		result.simple = ""
	}
	return result
}

// yourlsStatus returns the status that YOURLS sends where Atajo's own API sends the given one.
func yourlsStatus(status int) int {
	switch status {
	case http.StatusUnauthorized:
		return http.StatusForbidden
	case http.StatusUnprocessableEntity, http.StatusConflict:
		return http.StatusBadRequest
	default:
		return status
	}
}

func yourlsCodeAndMessage(err httpx.HTTPError) (code, message string) {
	switch {
	case err.Status == http.StatusUnauthorized || err.Status == http.StatusForbidden:
		return "error:auth", err.Error()
	case err.Status == http.StatusNotFound:
		return "error:notfound", "Error: short URL not found" // Clients look for exactly this message.
	case err.Status == http.StatusTooManyRequests:
		return "error:flood", err.Error()
	case err.Status >= http.StatusInternalServerError:
		return "error:db", err.Error()
	case err.Field == "url":
		return "error:nourl", err.Error()
	case err.Field == "alias":
		return "error:keyword", "keyword: " + err.Message
	default:
		return "error:request", err.Error()
	}
}

// fields is a JSON object, or the content of an XML element. Unlike a map it keeps its order, on which clients rely to
// read a ranking from link_1, link_2 and so on.
type fields []field

type field struct {
	name  string
	value any // a string, a number or fields
}

// MarshalJSON implements json.Marshaler.
func (fs fields) MarshalJSON() ([]byte, error) {
	members := make([]string, len(fs))
	for i, f := range fs {
		value, err := json.Marshal(f.value)
		if err != nil {
			return nil, err
		}
		members[i] = fmt.Sprintf("%q:%s", f.name, value)
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

// MarshalXML implements xml.Marshaler. Each field becomes a child element.
func (fs fields) MarshalXML(encoder *xml.Encoder, start xml.StartElement) error {
	if err := encoder.EncodeToken(start); err != nil {
		return err
	}
	for _, f := range fs {
		if err := encoder.EncodeElement(f.value, xmlElement(f.name)); err != nil {
			return err
		}
	}
	return encoder.EncodeToken(start.End())
}

func xmlElement(name string) xml.StartElement { return xml.StartElement{Name: xml.Name{Local: name}} }
