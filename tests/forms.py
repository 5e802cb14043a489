"""Forms as a browser without scripts sends them."""

from html.parser import HTMLParser


class Forms(HTMLParser):
    """`all` has what a browser would send from each form of a page."""

    def __init__(self, html):
        super().__init__()
        self.all, self.open = [{}], None
        self.feed(html)

    @property
    def last(self):
        return self.all[-1]

    def having(self, name):
        return next(sent for sent in self.all if name in sent)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name = attrs.get("name")
        if tag == "form":
            self.all.append({})
        elif tag == "input" and attrs.get("type") != "file" and (attrs.get("type") != "checkbox" or "checked" in attrs):
            self.last.setdefault(name, []).append(attrs.get("value", "on" if "checked" in attrs else "") or "")
        elif tag in ("select", "textarea"):
            self.open = tag, name
        elif tag == "option" and (self.open[1] not in self.last or "selected" in attrs):
            self.last[self.open[1]] = [attrs["value"]]

    def handle_data(self, data):
        if self.open and self.open[0] == "textarea":
            self.last[self.open[1]] = [data.removeprefix("\n").replace("\n", "\r\n")]

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.open = None
