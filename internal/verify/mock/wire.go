package mock

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"
)

type object = map[string]any

// toolWith describes a tool by the JSON Schema of its input.
func toolWith(name string, schema gjson.Result) Tool {
	return Tool{Name: name, Fields: slices.Sorted(maps.Keys(schema.Get("properties").Map()))}
}

// jsonOf panics for what JSON cannot hold, which is a mistake in a script.
func jsonOf(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func sendJSON(w http.ResponseWriter, value object) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, jsonOf(value))
}

// sendEvents streams server-sent events, each named by its type if it has one.
func sendEvents(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", jsonOf(event))
	}
}
