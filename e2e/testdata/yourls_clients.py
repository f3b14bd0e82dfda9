"""Drives two YOURLS clients against an empty Atajo: one sends queries, and one forms."""
import os
import unittest

import pyourls3
import yourls

SERVER, KEY = os.environ["SERVER"], os.environ["KEY"]
TARGET = "https://shop.example/sale?a=1&b=2"
check = unittest.TestCase()

client = yourls.YOURLSClient(SERVER + "/yourls-api.php", signature=KEY)
made = client.shorten(TARGET, keyword="docs/café", title="Sale & more")
check.assertEqual((made.keyword, made.url, made.title), ("docs/café", TARGET, "Sale & more"))
check.assertEqual(client.expand(made.keyword), TARGET)
check.assertEqual(client.expand(made.shorturl), TARGET)
check.assertEqual(client.url_stats(made.shorturl).date, made.date)
for order in ("top", "bottom", "last", "rand"):
    links, totals = client.stats(order, limit=1)
    check.assertEqual(([link.shorturl for link in links], totals.total_links), ([made.shorturl], 1))
check.assertEqual(client.db_stats(), yourls.DBStats(total_clicks=0, total_links=1))
check.assertRaises(yourls.YOURLSNoURLError, client.shorten, "")
check.assertRaises(yourls.YOURLSHTTPError, client.expand, "missing")

client = pyourls3.Yourls(SERVER, key=KEY)
made = client.shorten(TARGET)
check.assertEqual(client.expand(made["shorturl"]), TARGET)
check.assertEqual(client.url_stats(made["shorturl"])["clicks"], 0)
check.assertEqual(client.stats(), {"total_links": 2, "total_clicks": 0})
refused = pyourls3.exceptions.Pyourls3APIError
check.assertRaises(refused, client.shorten, TARGET, keyword="docs/café")
check.assertRaises(refused, client.expand, "missing")
check.assertRaises(refused, pyourls3.Yourls, SERVER, key="wrong")
check.assertRaises(refused, pyourls3.Yourls, SERVER, user="admin", passwd="secret")
print(made["url"]["keyword"])
