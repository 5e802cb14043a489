"""The two web servers, as applications of granian's RSGI interface.

    visitor -> front (participants' pages, media, static files, /healthz) -> relay -> back (the admin and the API)

In both, an event loop does all the waiting for visitors. Django gets a thread only once a request is whole, and gives
it up as soon as the reply is made. The back is a separate process of lower priority, so that researchers' work
takes neither the front's threads, its interpreter lock nor its share of the processor.
"""
