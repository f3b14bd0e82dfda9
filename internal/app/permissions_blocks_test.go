package app

// blockProbes has the routes of blocked URLs and of blocklists, in the API and in the dashboard.
func blockProbes() probeTable {
	return probeTable{
		"POST /api/blocked-urls":        {writes(admin, "", `{"url": "https://forms.example/{new}"}`)},
		"GET /api/blocked-urls":         {reads(admin, "", "")},
		"DELETE /api/blocked-urls/{id}": {writes(admin, "/api/blocked-urls/{blockedURL}", "")},
		"PUT /api/blocklists/{name}":    {writes(admin, "/api/blocklists/{new}", "spam.example\n")},
		"GET /api/blocklists":           {reads(admin, "", "")},
		"GET /api/blocklists/{name}":    {reads(admin, "/api/blocklists/{blocklist}", hidden)},
		"DELETE /api/blocklists/{name}": {writes(admin, "/api/blocklists/{blocklist}", "")},

		"GET /-/blocked-urls":              {reads(admin, "", "")},
		"POST /-/blocked-urls":             {{least: admin, body: "host=forms.example/{new}"}},
		"GET /-/blocked-urls/add":          {reads(admin, "?url=https://forms.example/{new}", "")},
		"POST /-/blocked-urls/add":         {writes(admin, "?url=https://forms.example/{new}", "")},
		"POST /-/blocked-urls/{id}/delete": {writes(admin, "/-/blocked-urls/{blockedURL}/delete", "")},
		"GET /-/blocklists":                {reads(admin, "", "")},
		"POST /-/blocklists":               {writes(admin, "", "name={new}&file=spam.example%0A")},
		"GET /-/blocklists/{name}":         {reads(admin, "/-/blocklists/{blocklist}", hidden)},
		"GET /-/blocklists/{name}/delete":  {reads(admin, "/-/blocklists/{blocklist}/delete", hidden)},
		"POST /-/blocklists/{name}/delete": {writes(admin, "/-/blocklists/{blocklist}/delete", "")},
	}
}
