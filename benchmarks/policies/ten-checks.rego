# The ten checks of floor.py. The input is one record's header.
package main

import rego.v1

names := {"id", "title", "status", "date", "owner", "tags", "supersedes"}

states := {"proposed", "accepted", "rejected", "deprecated", "superseded"}

forms := {
	"id": `^ADR-[0-9]{5}$`,
	"date": `^[0-9]{4}-[0-9]{2}-[0-9]{2}$`,
	"owner": `^team-[a-z-]+$`,
}

deny contains sprintf("%s is missing", [name]) if some name in (names - object.keys(input))

deny contains sprintf("%s is unknown", [name]) if some name in (object.keys(input) - names)

deny contains sprintf("%s is malformed", [name]) if {
	some name, form in forms
	not regex.match(form, input[name])
}

deny contains "the title is too short" if count(input.title) < 5

deny contains "the title is too long" if count(input.title) > 80

deny contains "the status is unknown" if not states[input.status]

deny contains "there is no tag" if input.tags == []

deny contains "a tag is repeated" if count({tag | some tag in input.tags}) < count(input.tags)

deny contains sprintf("%s is not an id", [earlier]) if {
	some earlier in input.supersedes
	not regex.match(forms.id, earlier)
}
