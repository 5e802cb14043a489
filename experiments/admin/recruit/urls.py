from django.urls import path

from experiments.admin.frame import Role, register_tab

from . import debriefs, payment, review, setup

register_tab("Recruit", "panel:recruit", 31, Role.OWNER, guide="recruiting")

patterns = [
    path("recruit/", setup.setup, name="recruit"),
    path("recruit/review/", review.queue, name="review"),
    path("recruit/payment/", payment.payment, name="payment"),
    path("recruit/debriefs/", debriefs.debriefs, name="debriefs"),
]
