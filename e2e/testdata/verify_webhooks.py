"""Checks deliveries with the Standard Webhooks library, and prints the type of each as a JSON array."""

import json
import os

from standardwebhooks import Webhook, WebhookVerificationError

webhook = Webhook(os.environ["SECRET"])
types = []
for delivery in json.loads(os.environ["DELIVERIES"]):
    types.append(webhook.verify(delivery["body"], delivery["headers"])["type"])
    try:
        webhook.verify(delivery["body"] + " ", delivery["headers"])
    except WebhookVerificationError:
        continue
    raise SystemExit("a changed body was accepted")
print(json.dumps(types))
