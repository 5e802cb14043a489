from django.urls import re_path

from . import entry, views

# The last slash is optional, since links get retyped and a redirect would lose a POST.
urlpatterns = [
    re_path(r"^p/(?P<token>[0-9a-f]{40})/?\Z", views.take_part, name="take_part"),
    re_path(r"^s/(?P<slug>[-\w]{1,50})/?\Z", entry.entry, name="entry"),
]
