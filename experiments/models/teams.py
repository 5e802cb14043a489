import hashlib
import secrets
from typing import Any

from django.db import models
from django.utils import timezone


class Membership(models.Model):
    class Role(models.TextChoices):
        VIEWER = "viewer"
        EDITOR = "editor"
        OWNER = "owner"

    study = models.ForeignKey("Study", models.CASCADE, related_name="memberships")
    user = models.ForeignKey("auth.User", models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user"], name="one_role_per_study")]

    def __str__(self) -> str:
        return f"{self.user} ({self.role})"

    @classmethod
    def at_least(cls, role: str) -> list[str]:
        return cls.Role.values[cls.Role.values.index(role) :]


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


class Invitation(models.Model):
    """A link that lets one person join a team. Only a digest of its secret is stored, and using it deletes the row."""

    study = models.ForeignKey("Study", models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=10, choices=Membership.Role)
    note = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    by = models.ForeignKey("auth.User", models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()

    digest_of = staticmethod(_digest)

    def __str__(self) -> str:
        return self.note or f"Invitation {self.pk}"


class ApiToken(models.Model):
    """Only a digest is stored, so a copy of the database opens no API."""

    user = models.ForeignKey("auth.User", models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    digest_of = staticmethod(_digest)

    def __str__(self) -> str:
        return self.name or f"Token {self.pk}"

    @classmethod
    def issue(cls, user: Any, name: str = "") -> str:
        """The new token's key, which can't be read again."""
        key = secrets.token_hex(24)
        cls.objects.create(user=user, name=name, digest=cls.digest_of(key))
        return key


class AuditEntry(models.Model):
    study = models.ForeignKey("Study", models.CASCADE, related_name="audit_log")
    action = models.CharField(max_length=60, help_text="Dotted, from general to specific: study.opened")
    by = models.ForeignKey("auth.User", models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    details = models.JSONField(default=dict)

    def __str__(self) -> str:
        return self.action


class FirstAccountLink(models.Model):
    """Lets its holder make a superuser while the server has no account. Only the secret's digest is stored."""

    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return "Link to the first account"
