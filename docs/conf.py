"""Sphinx's settings for the manual. development.md says how to add a guide and build the site."""

import re

project = "Credence"
extensions = ["myst_parser"]
myst_heading_anchors = 4  # The same anchors as GitHub's, so that a link works in both places.
smartquotes = False  # It would turn --option into a dash.
highlight_language = "none"

# With our two templates, Alabaster needs no inline script or style, which the admin would refuse.
html_theme = "alabaster"
html_title = "Credence manual"
html_theme_options = {"show_powered_by": False, "page_width": "1180px", "sidebar_width": "250px"}
html_sidebars = {"**": ["about.html", "searchfield.html", "navigation.html"]}
html_static_path = ["_static"]
templates_path = ["_templates"]
html_favicon = "_static/icon.svg"
html_show_copyright = html_show_sourcelink = html_copy_source = html_use_index = False


def add_navigation(app, name, source):
    """Makes the sidebar from the lists in index.md, so that pages are listed once, in plain Markdown."""
    if name != "index":
        return
    for section in source[0].split("\n## ")[1:]:
        caption = section.partition("\n")[0]
        if pages := re.findall(r"^- \[(.+?)\]\((.+?)\.md\)", section, re.MULTILINE):
            entries = "\n".join(f"{title} <{page}>" for title, page in pages)
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}\n```\n"


def setup(app):
    app.connect("source-read", add_navigation)
