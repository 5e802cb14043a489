import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import cached_property

from babel import Locale, UnknownLocaleError, dates, numbers, units

from . import catalogue

CODE = r"^[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}$"
SYMBOLS = {"USD": "$", "GBP": "£", "EUR": "€"}
NEGATIVE = re.compile(r"^(?=[+-]\d)")
LEFT_TO_RIGHT_MARK = "\u200e"


@dataclass(frozen=True, eq=False)
class Language:
    """One language of one study. Digits are always 0 to 9."""

    code: str
    overrides: Mapping[str, str] = field(default_factory=dict)
    """The study's own words for Credence's phrases."""
    texts: Mapping[str, str] = field(default_factory=dict)
    """What is shown in place of each of the protocol's texts."""
    values: Mapping[str, str] = field(default_factory=dict)
    """The same for words that are piped, such as cells of materials."""

    @cached_property
    def base(self) -> str:
        """`pt` for `pt-BR`. It names the catalogue."""
        return self.code.partition("-")[0]

    @cached_property
    def is_english(self) -> bool:
        return self.base == "en"

    @cached_property
    def locale(self) -> Locale | None:
        """None for a language that Babel doesn't know, which gets English numbers."""
        for code in (self.code, self.base):
            with suppress(UnknownLocaleError, ValueError):
                return Locale.parse(code, sep="-")
        return None

    @cached_property
    def name(self) -> str:
        """As its speakers write it."""
        name = (self.locale and self.locale.display_name) or self.code
        return name[0].upper() + name[1:]

    @property
    def english_name(self) -> str:
        return (self.locale and self.locale.english_name) or self.code

    @cached_property
    def direction(self) -> str:
        return self.locale.text_direction if not self.is_english and self.locale else "ltr"

    @cached_property
    def decimal_mark(self) -> str:
        return numbers.get_decimal_symbol(self.locale) if not self.is_english and self.locale else "."

    def gettext(self, phrase: str) -> str:
        return self.overrides.get(phrase) or catalogue.compiled(self.base).gettext(phrase)

    def ngettext(self, singular: str, plural: str, count: int) -> str:
        own = self.overrides.get(singular if count == 1 else plural)
        return own or catalogue.compiled(self.base).ngettext(singular, plural, count)

    def text(self, source: str) -> str:
        return self.texts.get(source, source)

    def number(self, digits: str) -> str:
        """From a number with a decimal point. Thousands aren't grouped, since people type what they are shown."""
        digits = digits.replace(".", self.decimal_mark)
        # Otherwise the sign would move to the other side of the number.
        return NEGATIVE.sub(LEFT_TO_RIGHT_MARK, digits) if self.direction == "rtl" else digits

    def count(self, number: int) -> str:
        return (
            f"{number:,}" if self.is_english or not self.locale else numbers.format_decimal(number, None, self.locale)
        )

    def money(self, amount: Decimal, currency: str) -> str:
        """`amount` has two decimal places. They are left out only of a whole number of yen, won and the like."""
        if self.is_english or not self.locale:
            return f"{'-' if amount < 0 else ''}{SYMBOLS.get(currency, currency + ' ')}{abs(amount):,.2f}"
        money = numbers.format_currency(amount, currency, locale=self.locale, currency_digits=not amount % 1)
        # Otherwise US$ would read $US.
        return re.sub(r"(?<=[A-Z][$£¥])", LEFT_TO_RIGHT_MARK, money) if self.direction == "rtl" else money

    def duration(self, count: int, unit: str) -> str:
        """`unit` is second, minute, hour or day."""
        return units.format_unit(count, f"duration-{unit}", locale=self.locale or "en")

    def date(self, moment: datetime) -> str:
        return dates.format_date(moment, "d MMMM y" if self.is_english else "long", self.locale or "en")


ENGLISH = Language("en")
