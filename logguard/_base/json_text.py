"""JSON for use inside the program, whose mocks of `json` must not see logguard."""

import json

to_json = json.JSONEncoder().encode
to_readable_json = json.JSONEncoder(ensure_ascii=False).encode
from_json = json.JSONDecoder().decode
