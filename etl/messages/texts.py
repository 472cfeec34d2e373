"""The text of an attachment."""

import base64
import re
from email.message import Message
from html.parser import HTMLParser

from etl.messages.rows import Unreadable

BLOCKS = {"p", "br", "div", "tr", "li", "h1", "h2", "h3", "h4", "table"}


def attached_text(data: str, content_type: str, charset: str = "utf-8") -> str | None:
    """From Base64. None for what is neither plain text nor HTML."""
    header = Message()
    header["content-type"] = content_type
    kind = header.get_content_type()
    if kind not in ("text/plain", "text/html", "application/xhtml+xml"):
        return None
    try:
        text = base64.b64decode(re.sub(r"\s", "", data), validate=True).decode(
            header.get_content_charset(charset)
        )
    except (ValueError, LookupError):
        raise Unreadable("an attachment is not Base64 of text in its character set") from None
    if kind == "text/plain":
        return text
    page = _Page()
    page.feed(text)
    page.close()
    return "".join(page.pieces)


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.pieces.append("\n" if tag in BLOCKS else " " if tag in ("td", "th") else "")

    def handle_data(self, data: str) -> None:
        if self.cdata_elem is None:  # not a style or a script
            self.pieces.append(re.sub(r"\s+", " ", data))
