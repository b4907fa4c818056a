"""Ways to read a report."""

import html
import json
import re

HOSTILE = [
    "</script><script>console.error('ran')</script>",
    "<img src=https://localhost/x onerror=console.error(1)>",
    '<a href="https://localhost">a"b</a>',
    "it's {{7*7}} %{x} &lt;",
    "=1+1",
]


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", without_scripts(page))).split())


def without_scripts(page):
    return re.sub(r"(?s)<(script|style)\b.*?</\1>", "", page)


def figures(page):
    return [json.loads(text) for text in re.findall(r'<script type="application/json">(.*?)</script>', page)]


def verdicts(page):
    return [words(text) for text in re.findall(r'\n<p class="verdict[^>]*>(.*?)</p>', page)]
